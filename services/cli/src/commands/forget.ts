import type { Command } from "commander";
import { addDatabaseFlag } from "../flags/history.ts";
import { addStateFlag, type StateFlag } from "../flags/state.ts";

export interface ForgetFlags extends StateFlag {
  database?: string;
}

export function addForgetCommand(program: Command): void {
  const command = program
    .command("forget")
    .description("remove stored runs for good")
    .argument("<id...>", "the id of a run, or of a trace or a job for all its runs");
  addDatabaseFlag(addStateFlag(command)).action(async (ids: string[], flags: ForgetFlags) => {
    const { forget } = await import("./forget-runs.ts");
    await forget(ids, flags);
  });
}
