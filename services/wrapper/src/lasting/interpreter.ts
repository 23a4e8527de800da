import { spawnSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import which from "which";

/**
 * Debian's `sh` drops variables such as `TF_VAR_my-name`. Bash keeps them, but complains of an `LC_ALL` that is not
 * installed, unless an `env` that has `-S` hides it. `-p` stops bash from running `BASH_ENV` and inherited functions.
 */
function candidates(): string[] {
  const bash = which.sync("bash", { nothrow: true, path: "/bin:/usr/bin:/usr/local/bin" });
  const hidingLocale = `/usr/bin/env -S -u LC_ALL TFWALK_SHIM_LC_ALL=\${LC_ALL} ${bash} -p`;
  return bash ? [hidingLocale, `${bash} -p`] : ["/bin/sh"];
}

/** The best first line for a script in this directory, of those that work here. */
export function chooseInterpreter(directory: string): string {
  const probe = path.join(directory, `.tfwalk-probe-${process.pid}`);
  const works = (interpreter: string): boolean => {
    writeFileSync(probe, `#!${interpreter}\n`, { mode: 0o700, flag: "wx" });
    try {
      return spawnSync(probe, { env: {}, stdio: "ignore" }).status === 0;
    } finally {
      rmSync(probe);
    }
  };
  const interpreter = candidates().find(works);
  if (!interpreter) throw new Error("no script can be run from there; is it mounted noexec?");
  return interpreter;
}
