// GitHub's runner starts these files straight from a checkout, before anything is installed, so they import only Node.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const inCheckout = (file) => fileURLToPath(new URL(`../../../${file}`, import.meta.url));

/** Gives the standard output, and throws with the standard error. */
export const run = (program, args, env = process.env) =>
  execFileSync(program, args, { env, encoding: "utf8", stdio: "pipe", maxBuffer: 2 ** 26, timeout: 600_000 });

export const reasonOf = (error) => (error.stderr || error.message).trim();

export const input = (name) => process.env[`INPUT_${name.toUpperCase()}`]?.trim() ?? "";

export const escaped = (text) => text.replace(/[%\r\n]/g, encodeURIComponent);

export const warn = (text) => console.log(`::warning title=tfwalk::${escaped(text)}`);

/** Prints text in which the runner is to find no command. */
export function printAsText(text) {
  const token = randomUUID();
  console.log(`::stop-commands::${token}\n${text.trimEnd()}\n::${token}::`);
}

/** Sets a name in the runner's file `GITHUB_ENV` or `GITHUB_STATE`. */
export function save(file, name, value) {
  const end = randomUUID();
  appendFileSync(process.env[file], `${name}<<${end}\n${value}\n${end}\n`);
}

/** No fault of tfwalk's fails the job. */
export function attempt(failure, work) {
  try {
    work();
  } catch (error) {
    warn(`${failure}: ${reasonOf(error)}`);
  }
}
