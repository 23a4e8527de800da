// Go's panics. A provider's comes behind its prefix; core's goes to standard error, so only a console log has it.

import { LIMITS } from "../limits.ts";
import type { LineContext } from "../runs/log-stream.ts";

/** 0.15 and 1.0 relay the opening in capitals, so as not to take the crash for their own. */
const OPENING = /^(?:panic: |fatal error: |PANIC: |FATAL ERROR: |(?=SIG[A-Z]{3,4}: ))/;
const BANNER = /^!{5,} (?:TERRAFORM|OPENTOFU) CRASH !/;
const GOROUTINE = /^goroutine \d+ /;
/** A frame's function. Its arguments are values, so they are left out, as is the directory of its file. */
const FRAME = /^([\w./%-]{1,200}(?:\(\*?[\w[\].]{1,80}\))?[\w.]{0,80})\([^()]{0,4096}\)$/;
const SOURCE = /\/([\w.-]{1,80}\.go:\d{1,7})(?: \+0x[\da-f]{1,8})?$/;
const LINES_TO_STACK = 8;

/** Says whether the line was part of a crash. `provider` is absent for a line that no plugin wrote. */
export function readCrashLine(provider: string | undefined, line: string, context: LineContext): boolean {
  const { reading, scrub } = context;
  if (!reading.crash && !"pfPFS!".includes(line.charAt(0))) return false;
  const opening = OPENING.exec(line);
  if (opening) {
    const message = scrub.freeText(line.slice(opening[0].length));
    // With no prefix, such a line could be any program's. It counts once a stack follows it.
    reading.crash = { source: provider, linesLeft: LINES_TO_STACK, frames: 0, ...(!provider && { message }) };
    if (provider) context.emit({ kind: "panic", provider, message });
    return true;
  }
  if (!provider && BANNER.test(line)) {
    context.emit({ kind: "panic" });
    reading.crash = { linesLeft: LINES_TO_STACK, frames: 0, afterBanner: true };
    return true;
  }

  const crash = reading.crash;
  // Up to 0.14 Terraform watches its own output for the opening, and may part it from its provider's prefix.
  if (provider && crash?.message !== undefined && !crash.source && !crash.afterBanner && GOROUTINE.test(line))
    crash.source = provider;
  if (!crash || crash.source !== provider) return false;
  const row = line.trimEnd();
  const frame = FRAME.exec(row)?.[1] ?? SOURCE.exec(row.slice(-128))?.[1];
  if (GOROUTINE.test(line)) {
    if (crash.message !== undefined)
      context.emit({ kind: "panic", ...(provider && { provider }), message: crash.message });
    crash.message = undefined;
    crash.afterBanner = undefined;
    crash.linesLeft = crash.frames > 0 ? 0 : LINES_TO_STACK;
  } else if (crash.afterBanner) {
    // Some versions print the message with no `panic:`, as the last line before the stack.
    if (line.trim() !== "") crash.message = scrub.freeText(line);
  } else if (frame && crash.message === undefined) {
    const name = scrub.word(frame.slice(frame.lastIndexOf("/") + 1), /./);
    if (name) context.emit({ kind: "frame", name });
    crash.linesLeft = ++crash.frames < LIMITS.stackRows ? LINES_TO_STACK : 0;
  }
  if (--crash.linesLeft < 0) reading.crash = undefined;
  // Until its stack begins, it may be no crash at all, and its lines those of a record.
  return crash.frames > 0;
}
