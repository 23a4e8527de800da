// For the suites of `tfwalk run`.
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { quote } from "shlex";
import { vi } from "vitest";
import { program } from "./programs.ts";
import { spansOf } from "./spans.ts";
import { isolatedEnv, scratchDirectory, tfwalk, tfwalkCommand, writeFiles } from "./workspace.ts";

export const pathWith = (...tools) =>
  [...tools.map((tool) => path.dirname(program(tool))), process.env.PATH].join(path.delimiter);

export const readIn = (directory, file) => readFileSync(path.join(directory, file), "utf8");
export const tracedIn = (directory) => spansOf(readIn(directory, "trace.jsonl"));

/** Runs a command under tfwalk, which writes trace.jsonl in `cwd`. */
export const wrap = (cwd, command, { flags = [], ...options } = {}) =>
  tfwalk(["run", "--out", "trace.jsonl", ...flags, "--", ...command], { cwd, ...options });

/** tfwalk on a pseudo-terminal. What is written to `stdin` is typed there, and `stdout` is its screen. */
export function onTerminal(cwd, args, env = {}, prefix = "exec") {
  const command = `${prefix} ${[...tfwalkCommand, ...args].map(quote).join(" ")}`;
  const options = { cwd, env: isolatedEnv(cwd, { TERM: "xterm", ...env }), extendEnv: false, reject: false };
  return execa(program("script"), ["--quiet", "--return", "--command", command, "/dev/null"], options);
}

export const waitFor = (check) => vi.waitUntil(check, { timeout: 90_000, interval: 25 });
export const fileAppears = (directory, file) => waitFor(() => existsSync(path.join(directory, file)));

/** Resolves once the stream has shown the text. */
export function shows(stream, text) {
  let seen = "";
  stream.on("data", (chunk) => {
    seen += chunk;
  });
  return waitFor(() => seen.includes(text));
}

/**
 * An apply that announces itself in the file `started`, and then lasts until the file `finish` exists. If a signal to the
 * group ended its provisioner, Terraform could fail of that before it had noticed the signal itself.
 */
export const HELD_APPLY = `
resource "terraform_data" "first" {}
resource "terraform_data" "held" {
  depends_on = [terraform_data.first]
  provisioner "local-exec" { command = "trap '' INT TERM; touch started; until [ -e finish ]; do sleep 0.1; done" }
}`;

export const QUICK_APPLY = 'resource "terraform_data" "only" {}';

/** A configuration that needs no provider, and so no init. */
export function configuration(text) {
  const directory = scratchDirectory();
  writeFiles(directory, { "main.tf": text });
  return directory;
}
