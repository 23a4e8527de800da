// What `tfwalk run` needs in order to stand in for Terraform, whose caller owns both of its output streams.
import { appendFileSync, mkdirSync, renameSync, statSync } from "node:fs";
import path from "node:path";
import { Writable } from "node:stream";
import { keepMargin } from "@tfwalk/service/disk";
import { stateDirectory } from "@tfwalk/service/state-directory";
import { inheritedStdio } from "../inheritance.ts";
import { exitLike, supervise } from "../supervise.ts";

const MAX_LOG_BYTES = 2 ** 20;

function appendToLog(text: string): void {
  const file = path.join(stateDirectory(), "shims.log");
  const lines = text.replace(/^(?=.)/gm, `${new Date().toISOString()} [${process.pid}] `);
  keepMargin(file, lines.length);
  mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES) renameSync(file, `${file}.1`);
  appendFileSync(file, lines, { mode: 0o600 });
}

/** Sends all that this process would say to `shims.log`. Descriptor 2 stays as it is, for Terraform and its TF_LOG. */
export function divertMessages(): void {
  const log = new Writable({
    write(chunk, _encoding, done) {
      try {
        appendToLog(String(chunk));
      } catch {
        // There is nowhere else to say so.
      }
      done();
    },
  });
  Object.defineProperty(process, "stderr", { value: log });
}

export async function runUntraced(command: string, args: string[]): Promise<never> {
  exitLike(await supervise({ command, args, env: process.env, stdio: inheritedStdio() }).exit);
}
