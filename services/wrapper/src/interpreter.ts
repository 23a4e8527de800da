import { spawnSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { RESTORE_HIDDEN } from "./lasting/script.ts";
import { findBash } from "./shell.ts";

/**
 * Bash complains of an `LC_ALL` that is not installed, and rewrites `SHELLOPTS`, unless an `env` that has `-S` hides them.
 * Linux gives `env` the rest of the line as one word, and macOS splits it at spaces, of which `-S` would then read only
 * the first. So the words are joined by `\_`, which is a space to `-S` alone. Linux before 5.1 reads 127 bytes of it.
 */
function candidates(): string[] {
  const bash = findBash();
  const hiding = `-uLC_ALL -uSHELLOPTS TFWALK_SHIM_LC_ALL=\${LC_ALL} TFWALK_SHIM_OPTS=\${SHELLOPTS} ${bash} -p`;
  return bash ? [`/usr/bin/env -S${hiding.replaceAll(" ", "\\_")}`, `${bash} -p`] : ["/bin/sh"];
}

/** The best first line for a script in this directory, of those that work here and pass every variable on. */
export function chooseInterpreter(directory: string): string {
  const probe = path.join(directory, `.tfwalk-probe-${process.pid}`);
  const env = { LC_ALL: "C", "TF_VAR_my-name": "kept" };
  const works = (interpreter: string): boolean => {
    writeFileSync(probe, `#!${interpreter}\n${RESTORE_HIDDEN}\nexec /usr/bin/env\n`, { mode: 0o700, flag: "wx" });
    try {
      const passed = spawnSync(probe, { env, encoding: "utf8" }).stdout?.split("\n") ?? [];
      return Object.entries(env).every((variable) => passed.includes(variable.join("=")));
    } finally {
      rmSync(probe);
    }
  };
  const interpreter = candidates().find(works);
  if (!interpreter) throw new Error("no bash script can be run from there; is it mounted noexec, or is bash missing?");
  return interpreter;
}
