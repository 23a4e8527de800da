// Before it reads the state, a backend may check its credentials and list its workspaces. Below trace level, the read
// is among these.

import { greatest } from "d3-array";
import { asSource } from "../measure/source.ts";
import { isCoreCall, isRegistryCall } from "../measure/wall-time.ts";
import { coveredUs, lengthOf, subtract, toMs } from "../run/intervals.ts";
import { textOf } from "../run/span-tree.ts";
import { otherStateCalls } from "./other-states.ts";
import { defineRule } from "./rule.ts";
import { timed } from "./shared/names.ts";

export const backendCalls = defineRule({
  id: "backend_calls",
  kind: "phase",
  find({ run, configuration }) {
    const others = new Set(otherStateCalls(run));
    const calls = run.span.children.filter(
      (span) => isCoreCall(run, span) && !isRegistryCall(run, span) && !others.has(span),
    );
    const span = greatest(calls, lengthOf);
    if (!span) return [];
    const { steps } = run;
    const backend = textOf(span, "terraform.backend");
    const allByBackend = calls.every((call) => textOf(call, "terraform.backend"));
    return [
      {
        facts: { requests: calls.length, backend: allByBackend ? backend : undefined, slowest: timed(span) },
        stakeMs: toMs(coveredUs(subtract(calls, steps))),
        estimated: run.coarse,
        span,
        source: backend && configuration?.backend ? asSource(configuration.backend) : undefined,
      },
    ];
  },
});
