import path from "node:path";
import { reasonOf, tellUser } from "@tfwalk/host/terminal";
import { type Command, CommanderError } from "commander";

async function install(given: string, names: string[], command: Command): Promise<void> {
  const { installLastingShims, isShimName } = await import("@tfwalk/wrapper/lasting/install");
  const directory = path.resolve(given);
  if (!given || directory.includes(path.delimiter)) {
    command.error(`error: expected a directory that can be on PATH, with no "${path.delimiter}" in its path`);
  }
  if (!names.every(isShimName)) command.error("error: expected names such as terraform, tofu or terraform1.9.8");
  try {
    const written = installLastingShims(directory, names);
    tellUser(`wrote shims for ${written.join(", ")}. Put ${directory} first on PATH`);
  } catch (cause) {
    throw new Error(`cannot write shims in ${directory}: ${reasonOf(cause)}`, { cause });
  }
}

/** Shims outlive an upgrade, so what they ask of this must not change: with no command, whether to go through it. */
async function actAsShim(program: Command, [executable, ...args]: string[]): Promise<void> {
  const [{ divertMessages, isTracedAlready, runUntraced }] = await Promise.all([
    import("@tfwalk/wrapper/lasting/as-shim"),
    import("@tfwalk/wrapper/run-wrapped"),
  ]);
  if (executable === undefined) return void process.stdout.write(isTracedAlready() ? "traced already\n" : "ready\n");

  divertMessages();
  program.commands.find((command) => command.name() === "run")?.setOptionValue("asShim", true);
  try {
    await program.parseAsync(["run", "--", executable, ...args], { from: "user" });
  } catch (error) {
    // Only wrong usage is known to come before Terraform starts, and it must never be started twice.
    if (!(error instanceof CommanderError)) throw error;
    tellUser("warning: not tracing, because of the error above");
    await runUntraced([executable, ...args]);
  }
}

export function addShimsCommand(program: Command): void {
  program
    .command("shims")
    .description("install shims that trace Terraform when another tool starts it")
    .argument("<directory>", "where to write the shims; put it first on PATH")
    .argument("[names...]", "the programs to trace, such as terraform1.9.8 (default: every terraform and tofu on PATH)")
    .action((directory: string, names: string[], _flags, command: Command) => install(directory, names, command));
  program
    .command("as-shim", { hidden: true })
    .argument("[command...]")
    .action((words: string[]) => actAsShim(program, words));
}
