import type { DoctorOptions } from "@tfwalk/wrapper/doctor";
import type { Command } from "commander";
import { durationFlag } from "../flags/flag.ts";
import { addRunFlags } from "./run.ts";

/** Node fires a timer of more than 24 days at once. */
const MAX_TIMEOUT_MS = 3_600_000;

export function addDoctorCommand(program: Command): void {
  const command = program
    .command("doctor")
    .description("check that runs can be traced and delivered, and say how to fix any problem")
    .option("--json", "print JSON")
    .option("--post-test", "post one test message to the webhook")
    .addOption(durationFlag("--timeout <duration>", "how long the checks may take, up to 1h", "5s"));
  addRunFlags(command).action(async (flags: DoctorOptions & { json?: boolean }) => {
    if (flags.timeout > MAX_TIMEOUT_MS) command.error("error: --timeout may be at most 1h");
    const [{ diagnose, renderDiagnosis }, { asJson }] = await Promise.all([
      import("@tfwalk/wrapper/doctor"),
      import("./report-output.ts"),
    ]);
    const diagnosis = await diagnose(flags);
    const text = flags.json ? asJson(diagnosis) : renderDiagnosis(diagnosis);
    process.stdout.on("error", () => {}).write(text, () => process.exit(diagnosis.ok ? 0 : 1));
  });
}
