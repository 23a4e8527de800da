import { existsSync, realpathSync } from "node:fs";
import path from "node:path";
import { realProgram } from "./find-program.ts";
import { WRAPPER_VARIABLES } from "./lasting/script.ts";

/**
 * Where the command is the wrapper of setup-terraform or setup-opentofu: the real program, and the variable by which
 * the wrapper finds it. It turns exit code 2 into 0, so a shim has to go behind it.
 */
export function behindSetupWrapper(
  command: string,
  env: NodeJS.ProcessEnv,
): { variable: string; program: string } | undefined {
  const name = path.basename(command);
  const variable = Object.hasOwn(WRAPPER_VARIABLES, name) ? WRAPPER_VARIABLES[name] : undefined;
  const directory = variable && env[variable];
  if (!variable || !directory) return undefined;
  const [wrapper, program] = [path.join(directory, name), path.join(directory, `${name}-bin`)];
  const found = realProgram(command, env);
  const isWrapper =
    found && existsSync(wrapper) && existsSync(program) && realpathSync(found) === realpathSync(wrapper);
  return isWrapper ? { variable, program } : undefined;
}
