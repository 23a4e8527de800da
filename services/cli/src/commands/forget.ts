import type { Command } from "commander";
import { addDatabaseFlag } from "../flags/history.ts";
import { addStateFlag, type StateFlag } from "../flags/state.ts";

export interface ForgetFlags extends StateFlag {
  database?: string;
}

export function addForgetCommand(program: Command): void {
  const command = program
    .command("forget")
    .description("delete runs from the history permanently")
    .argument("<id...>", "the ids of runs, traces or jobs; if any id is unknown, nothing is deleted");
  addDatabaseFlag(addStateFlag(command)).action(async (ids: string[], flags: ForgetFlags) => {
    const { forget } = await import("./forget-runs.ts");
    await forget(ids, flags);
  });
}
