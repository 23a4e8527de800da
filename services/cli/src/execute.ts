import { tellUser } from "@tfwalk/host/terminal";
import { type Command, CommanderError } from "commander";

/** Does what the arguments say, and turns a failure into a message and an exit code. */
export async function execute(program: Command): Promise<void> {
  // Standard output is for results. OpenTelemetry would write there under OTEL_LOG_LEVEL.
  console.debug = console.info = console.error;

  try {
    await program.parseAsync();
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : 2;
    } else {
      tellUser(error instanceof Error ? error.message : String(error));
      const { status, exitCode = 1 } = (error ?? {}) as { status?: unknown; exitCode?: number };
      // A question that a route would answer with a 400.
      process.exitCode = status === 400 ? 2 : exitCode;
    }
  }
}
