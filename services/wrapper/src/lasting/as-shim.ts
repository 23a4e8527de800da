// What `tfwalk run` needs in order to stand in for Terraform, whose caller owns both of its output streams.
import { accessSync, appendFileSync, constants, mkdirSync, renameSync, statSync } from "node:fs";
import path from "node:path";
import { Writable } from "node:stream";
import { keepMargin } from "@tfwalk/host/disk";
import { stateDirectory } from "@tfwalk/host/state-directory";
import { INHERITED_STDIO } from "../inheritance.ts";
import { passOnKill } from "../pass-on-kill.ts";
import { givenArguments, givenEnvironment } from "../raw-bytes.ts";
import { exitLike, supervise } from "../supervise.ts";
import { SPOOL_VARIABLE } from "./script.ts";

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

/** A shim tests this for itself, but one that an earlier release wrote looks for other signs. */
export function isTracedAlready(): boolean {
  try {
    accessSync(process.env[SPOOL_VARIABLE] ?? "", constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

export async function runUntraced(words: string[]): Promise<never> {
  const [command = "", ...args] = givenArguments(words);
  const child = supervise({ command, args, env: givenEnvironment(), stdio: INHERITED_STDIO });
  passOnKill(child).catch(() => {});
  exitLike(await child.exit);
}
