// The text of a lasting shim. It is a shell script, so that it outlives Node and tfwalk, and needs neither for a
// command that it only passes on. Its own variables are prefixed, because setting one that was inherited exports it.
import { quote } from "../shell.ts";

export const MARK = "# Written by `tfwalk shims`.";

/** Names the spool of the `tfwalk run` that is tracing this process. */
export const SPOOL_VARIABLE = "TFWALK_SHIM_SPOOL";

/** The rest end at once, or their output is read by programs that start them often. */
const TRACED_COMMANDS = ["init", "plan", "apply", "destroy", "refresh", "import", "test"];

/** Where a shim is linked as `NAME-bin`, for the wrapper of setup-terraform or setup-opentofu to start. */
export const BEHIND_WRAPPER = ".behind-wrapper";
export const WRAPPER_VARIABLES: Record<string, string> = { terraform: "TERRAFORM_CLI_PATH", tofu: "TOFU_CLI_PATH" };

export interface Shim {
  /** The first line, without its `#!`. */
  interpreter: string;
  directory: string;
  name: string;
  /** Where the real program was when the shim was written, for a caller whose PATH lacks it. */
  lastSeen?: string;
  /** The words that start tfwalk. */
  tfwalk: string[];
}

/** Undoes what the first line did, if it hid variables from bash. */
export const RESTORE_HIDDEN = `[ -z "$TFWALK_SHIM_LC_ALL" ] || { export LC_ALL="$TFWALK_SHIM_LC_ALL"; } 2>/dev/null
tfwalk_options=$TFWALK_SHIM_OPTS
unset TFWALK_SHIM_LC_ALL TFWALK_SHIM_OPTS`;

/** Bash cannot set SHELLOPTS, so `env` puts it back. */
export const EXEC = `exec \${tfwalk_options:+/usr/bin/env "SHELLOPTS=$tfwalk_options"}`;

const READ_ARGUMENTS = `tfwalk_command= tfwalk_flags= tfwalk_traced=
for tfwalk_word do
  case $tfwalk_word in
    -h | -help | --help | -v | -version | --version) tfwalk_command=other ;;
    -*) [ -n "$tfwalk_command" ] || tfwalk_flags=$tfwalk_flags$tfwalk_word ;;
    *) tfwalk_command=\${tfwalk_command:-$tfwalk_word} ;;
  esac
done
case $tfwalk_command in ${TRACED_COMMANDS.join(" | ")}) tfwalk_traced=yes ;; esac
# Below \`tfwalk run\` or a provisioner, it is being traced already.
[ -w "$${SPOOL_VARIABLE}" ] && tfwalk_traced=`;

const FIND_PROGRAM = `# A version manager may hand the same call back to this shim, and is then passed over.
tfwalk_call="$tfwalk_name $tfwalk_flags $tfwalk_command $PWD"
[ "$TFWALK_SHIM_CALL" = "$tfwalk_call" ] || TFWALK_SHIM_TRIED=:
case $TFWALK_SHIM_TRIED in *:*:*:*:*:*:*:*:*:*:*)
  printf '%s\\n' "$tfwalk_name: only wrappers that start each other are on PATH" >&2
  exit 126
esac
# What follows the shim on PATH comes first: what precedes it may have just called it.
tfwalk_rest=$PATH: tfwalk_side=before tfwalk_before= tfwalk_after= tfwalk_again=
while [ -n "$tfwalk_rest" ]; do
  tfwalk_file=\${tfwalk_rest%%:*} tfwalk_rest=\${tfwalk_rest#*:}
  tfwalk_file=\${tfwalk_file:-.}/$tfwalk_name
  [ -f "$tfwalk_file" ] && [ -x "$tfwalk_file" ] || continue
  if [ "$tfwalk_file" -ef "$0" ]; then tfwalk_side=after; continue; fi
  case $tfwalk_side$TFWALK_SHIM_TRIED in
    *:"$tfwalk_file":*) tfwalk_again=$tfwalk_file ;;
    after*) tfwalk_after=$tfwalk_file; break ;;
    *) tfwalk_before=\${tfwalk_before:-$tfwalk_file} ;;
  esac
done
[ -x "$tfwalk_last_seen" ] && ! [ "$tfwalk_last_seen" -ef "$0" ] || tfwalk_last_seen=
tfwalk_real=\${tfwalk_after:-\${tfwalk_before:-\${tfwalk_again:-$tfwalk_last_seen}}}
if [ -z "$tfwalk_real" ]; then
  printf '%s\\n' "$tfwalk_name: command not found" >&2
  exit 127
fi
export TFWALK_SHIM_CALL="$tfwalk_call" TFWALK_SHIM_TRIED="$TFWALK_SHIM_TRIED$tfwalk_real:"
[ -n "$tfwalk_traced" ] || { unset TFWALK_TOKEN; ${EXEC} "$tfwalk_real" "$@"; }`;

/** That wrapper turns exit code 2 into 0, so the tracing goes between it and the program. */
const findBehindWrapper = ({ name, directory }: Shim, variable: string): string => `case $0 in *-bin)
  export ${variable}="$TFWALK_SHIM_WRAPPER"
  unset TFWALK_SHIM_WRAPPER
  tfwalk_real=$${variable}/${name}-bin ;;
*)
${FIND_PROGRAM}
tfwalk_behind=${quote(`${directory}/${BEHIND_WRAPPER}`)}
if [ "$tfwalk_real" -ef "$${variable}/${name}" ] && [ -x "$${variable}/${name}-bin" ] && [ -x "$tfwalk_behind/${name}-bin" ]; then
  export TFWALK_SHIM_WRAPPER="$${variable}" ${variable}="$tfwalk_behind"
  ${EXEC} "$tfwalk_real" "$@"
fi ;;
esac`;

const trace = (
  tfwalk: string,
): string => `# Without this, bash would forget an interrupt that came during the check, and go on to apply.
trap 'trap - INT; kill -INT $$' INT
# A Node or a tfwalk that has gone, is broken or has anything else to say is left out.
# So is one that BUN_BE_BUN would turn into Bun, which looks for a script in the working directory.
if [ -z "$BUN_BE_BUN" ] && { [ "$(${tfwalk} as-shim 2>&1 </dev/null)" = ready ]; } 2>/dev/null; then
  ${EXEC} ${tfwalk} as-shim -- "$tfwalk_real" "$@"
fi
${EXEC} "$tfwalk_real" "$@"`;

export function shimScript(shim: Shim): string {
  const { interpreter, name, lastSeen = "", tfwalk } = shim;
  const settings = Object.entries({ name, last_seen: lastSeen });
  const variable = WRAPPER_VARIABLES[name];
  const parts = [
    `#!${interpreter}\n${MARK}`,
    settings.map(([key, value]) => `tfwalk_${key}=${quote(value)}`).join("\n"),
    RESTORE_HIDDEN,
    READ_ARGUMENTS,
    variable ? findBehindWrapper(shim, variable) : FIND_PROGRAM,
    trace(tfwalk.map(quote).join(" ")),
  ];
  return `${parts.join("\n\n")}\n`;
}
