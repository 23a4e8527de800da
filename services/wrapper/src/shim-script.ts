// The text of a shim of `tfwalk run`. It is a shell script, so that it still starts the real program for another user,
// who may have no way to Node or the spool, and after the wrapped command has ended.
import { entryScript, internalArguments, isExecutable } from "@tfwalk/host/self";
import { EXEC, RESTORE_HIDDEN, SPOOL_VARIABLE } from "./lasting/script.ts";
import { quote } from "./shell.ts";

export const RUN_MARK = "# Written by `tfwalk run`.";

/** A script may mean these for another program. They could keep the shim's runtime from starting, so they wait under other names. */
export const HIDDEN_VARIABLES = (isExecutable ? ["BUN_OPTIONS", "BUN_BE_BUN", "BUN_INSPECT"] : ["NODE_OPTIONS"]).map(
  (name) => ({ name, hidden: `TFWALK_SHIM_${name}` }),
);

/** What tfwalk set, and what was there before. Undefined is unset. */
type Changes = Record<string, { original: string | undefined; ours: string | undefined }>;

export const changesTo = (env: NodeJS.ProcessEnv, overrides: NodeJS.ProcessEnv): Changes =>
  Object.fromEntries(Object.entries(overrides).map(([name, ours]) => [name, { original: env[name], ours }]));

/** Only what follows the shims on PATH is searched: what precedes them may be a wrapper that has just called this one. */
const LEAVE_PATH = `tfwalk_rest=$PATH: tfwalk_path= tfwalk_real=
while [ -n "$tfwalk_rest" ]; do
  tfwalk_place=\${tfwalk_rest%%:*} tfwalk_rest=\${tfwalk_rest#*:}
  if [ "$tfwalk_place" = "$tfwalk_bin" ]; then tfwalk_real=; continue; fi
  tfwalk_path=$tfwalk_path:$tfwalk_place tfwalk_file=\${tfwalk_place:-.}/$tfwalk_tool
  [ -z "$tfwalk_real" ] && [ -f "$tfwalk_file" ] && [ -x "$tfwalk_file" ] && tfwalk_real=$tfwalk_file
done
PATH=\${tfwalk_path#:}
case $tfwalk_tool in */*) tfwalk_real= ;; esac
set -- "\${tfwalk_real:-$tfwalk_tool}" "$@"`;

/** A variable that has been changed since is left as it is. */
function undo(changes: Changes): string[] {
  return Object.entries(changes).flatMap(([name, { original, ours }]) => {
    if (original === ours) return [];
    const restore = original === undefined ? `unset ${name}` : `export ${name}=${quote(original)}`;
    return `[ "$${name}" != ${quote(ours ?? "")} ] || ${restore}`;
  });
}

/** `tool` is a name to find on the rest of PATH, or a path. `bin` is the directory that the shim takes off PATH. */
export function shimScript(interpreter: string, tool: string, bin: string, lines: string[]): string {
  const settings = `tfwalk_tool=${quote(tool)} tfwalk_bin=${quote(bin)}`;
  return [`#!${interpreter}`, RUN_MARK, settings, RESTORE_HIDDEN, LEAVE_PATH, ...lines, `${EXEC} "$@"`, ""].join("\n");
}

const leaveToInner = (spool: string): string =>
  `# A tfwalk further in is tracing it already.\n[ -z "$${SPOOL_VARIABLE}" ] || [ "$${SPOOL_VARIABLE}" = ${quote(spool)} ] || ${EXEC} "$@"`;

/** Gives Terraform the user's own variables back, and then a log of its own. `root` is where the wrapped command began. */
export function tracingLines(spool: string, root: string, changes: Changes): string[] {
  const program = quote(process.execPath);
  const isThere = `[ -x ${program} ]${entryScript ? ` && [ -r ${quote(entryScript)} ]` : ""}`;
  return [
    ...undo(changes),
    "# Terragrunt and many scripts ask this first. It is no run.",
    `case $2 in -v | --v | -version | --version) ${EXEC} "$@" ;; esac`,
    leaveToInner(spool),
    `[ -O ${quote(spool)} ] && ${isThere} || ${EXEC} "$@"`,
    ...HIDDEN_VARIABLES.map(({ name, hidden }) => `[ -z "$${name}" ] || export ${hidden}="$${name}" ${name}=`),
    `set -- ${program} ${internalArguments("shim", spool, root).map(quote).join(" ")} "$@"`,
  ];
}

/** They go before those, for what a provisioner starts. */
export const provisionerLines = (spool: string, logFile: string): string[] => [
  leaveToInner(spool),
  "# Until Terraform has logged, the caller is a version manager that is looking for it.",
  `[ -f ${quote(logFile)} ] && ! [ -s ${quote(logFile)} ] && ${EXEC} "$@"`,
];
