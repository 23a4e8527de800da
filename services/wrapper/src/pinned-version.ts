import path from "node:path";
import { scriptText } from "./find-program.ts";
import { workingDirectory } from "./raw-bytes.ts";

/** Those of tfenv and tenv, asdf, and mise. */
const VARIABLES = ["TFENV_TERRAFORM_VERSION", "ASDF_TERRAFORM_VERSION", "MISE_TERRAFORM_VERSION"];
const FILES = { ".terraform-version": /^\s*(\S+)/, ".tool-versions": /^terraform\s+(\S+)/m };

function pinnedIn(directory: string): string | undefined {
  for (const [name, pattern] of Object.entries(FILES)) {
    const version = pattern.exec(scriptText(`${directory}/${name}`) ?? "")?.[1];
    if (version) return version;
  }
  const parentEnds = directory.lastIndexOf(path.sep);
  return parentEnds < 0 ? undefined : pinnedIn(directory.slice(0, parentEnds));
}

/** Whether a version manager is told to start a Terraform up to 1.0. */
export function pinsOldVersion(env: NodeJS.ProcessEnv): boolean {
  const version = VARIABLES.map((name) => env[name]).find(Boolean) ?? pinnedIn(workingDirectory());
  return /^(latest:\^?|v)?(0\.|1\.0\b)/.test(version ?? "");
}
