import { Command } from "commander";
import manifest from "../../../../package.json" with { type: "json" };
import { addExamples } from "../flags/examples.ts";

export function programWith(commands: ((program: Command) => void)[]): Command {
  const program = new Command("tfwalk")
    .description("Trace Terraform and OpenTofu runs from their logs")
    .version(manifest.version)
    .enablePositionalOptions()
    // Whoever reads the help may leave before its end.
    .configureOutput({ writeOut: (text) => process.stdout.on("error", () => {}).write(text) })
    .exitOverride();
  for (const addCommand of commands) addCommand(program);
  addExamples(program);
  return program;
}
