import type { Cause } from "@tfwalk/analysis/diff/diff-types";
import { code, counted, duration, type Phrase, phrase, signed } from "@tfwalk/model/phrase";

const LABELS: Record<Cause["kind"], (name: string) => Phrase> = {
  resource: code,
  type: (name) => phrase`type ${code(name)}`,
  operation: (name) => phrase`API operation ${code(name)}`,
  provider_init: (name) => phrase`provider init, mainly ${code(name)}`,
  graph_build: (name) => phrase`${name}`,
  phase: (name) => phrase`${name}`,
  parallelism: code,
  dependencies: () => phrase`resources on the critical path`,
  evaluation: (name) => phrase`evaluating ${code(name)}`,
  depends_on: (name) => phrase`${code("depends_on")} of ${code(name)}`,
  deferred_read: (name) => phrase`deferring ${code(name)} to apply`,
  repeated_read: (name) => phrase`repeated reads of ${code(name)}`,
  retries: (name) => phrase`retried calls, mainly for ${code(name)}`,
};

type Named = Pick<Cause, "name" | "activity">;

/** `among` are the causes of its table. A resource is there once for each thing that was done to it. */
export function causeCells(cause: Cause, among: Named[] = []) {
  const { kind, name, activity, effectMs, beforeMs, afterMs, beforeCount, afterCount, atMost } = cause;
  const hasTwin = activity && among.some((other) => other.name === name && other.activity !== activity);
  const side = (ms: number | undefined, count = 0, isBound = false) => {
    if (ms === undefined) return phrase`${count}`;
    if (isBound) return `at most ${duration(ms)}`;

    const unit = { type: "resource", operation: "call" }[kind as string];
    if ((unit || kind === "resource") && count === 0) return "absent";
    return unit ? `${duration(ms)} in ${counted(count, unit)}` : duration(ms);
  };
  return [
    phrase`${LABELS[kind](name)}${hasTwin ? phrase` (${code(activity)})` : ""}`,
    signed(effectMs),
    side(beforeMs, beforeCount, atMost === "before"),
    side(afterMs, afterCount, atMost === "after"),
  ];
}
