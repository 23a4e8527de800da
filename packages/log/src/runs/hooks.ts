// Terragrunt's hooks. It says when one begins and not when it ends, so each is told by the runs on either side of it.

import { LIMITS } from "../limits.ts";
import type { Scrubber } from "../scrub/scrubber.ts";
import type { Envelopes } from "../text/envelopes.ts";
import { streamKeyOf } from "../text/prefix.ts";
import type { LogStream } from "./log-stream.ts";
import { addEvent } from "./run-log.ts";

interface Streams {
  all: LogStream[];
  stream: LogStream;
  envelopes: Envelopes;
  scrub: Scrubber;
  line: number;
}

/** As its JSON is once opened, and as its pretty and key-value formats have it. */
const HOOK =
  /(?:^|\d (?:INFO|ERROR) +|level=(?:info|error) (?:prefix=(\S{1,500}) )?(?:tf-path=\S{1,500} )?msg=)(?:\[([^\]]{1,500})\] )?(?:Executing hook: (\S+)|Hook \\?"([^"\\]{1,200})\\?" .* exited with non-zero exit code (\d{1,3})) *$/;

/** Short words in lower case, which no token is. */
const PLAIN_NAME = /^[a-z]{1,20}(?:[_.-][a-z]{1,20}){0,5}[_-]?\d{0,2}$/;

export const mayNameHook = (line: string): boolean => line.includes("Executing hook: ") || line.includes("Hook ");

export function readHookLine(line: string, streams: Streams): void {
  const [, prefix, bracketed, begun, failed, exitCode] = HOOK.exec(line.slice(0, 2000)) ?? [];
  const name = streams.scrub.word(begun ?? failed, PLAIN_NAME);
  if (!name || streams.scrub.strict) return;
  const key = streamKeyOf(`[${prefix ?? bracketed ?? ""}] `);
  const run = streams.all.find((stream) => stream.key === key)?.run;
  // It has the time of the run's last line, since it is no part of the run.
  if (run)
    addEvent(
      run,
      { kind: "hook", name, ...(exitCode && { exitCode: Number(exitCode) }) },
      run.latestUs,
      streams.line,
      false,
    );
  else if (begun) streams.envelopes.hooks = [...(streams.envelopes.hooks ?? []), { key, name }].slice(-LIMITS.units);
}

/** The hooks that came before the run that has just begun. */
export function takeHooks({ envelopes, stream }: Streams): string[] {
  const { hooks } = envelopes;
  if (!hooks) return [];
  envelopes.hooks = hooks.filter(({ key }) => key !== stream.key);
  return hooks.filter(({ key }) => key === stream.key).map(({ name }) => name);
}
