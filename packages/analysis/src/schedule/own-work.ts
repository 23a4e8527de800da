// Terraform's own work shares locks and cores. In a large graph of quick vertices, ten that are "working" are one that
// works and nine that wait for it, and a replay that took their spans at face value would promise that more slots help.
// So the time outside provider calls is shared out among those that were in it.
import { isBuiltInProvider } from "@tfwalk/log/names";
import { type Interval, lengthOf, sharingOf, subtractInOrder } from "../run/intervals.ts";
import { isPathStep, isResource, nameOf, stepOf, type TreeSpan, textOf } from "../run/span-tree.ts";
import type { GraphTask } from "./tasks.ts";

const providerOf = (span: TreeSpan) => textOf(span, "terraform.provider");
const isOutsideTerraform = (span: TreeSpan): boolean =>
  (span.type === "rpc" || span.type === "http" || stepOf(span) === "provisioner") && span.endUs > span.startUs;

/** The built-in provider's data source reads a remote state, which is not Terraform's own work. */
const runsInProcess = (span: TreeSpan): boolean => isBuiltInProvider(providerOf(span) ?? "") && !nameOf(span).isData;

const QUICK_US = 250_000;

/** Moves each vertex's share of Terraform's own work from `parallelUs` to `serialUs`. */
export function separateOwnWork(tasks: GraphTask[], spans: TreeSpan[]): void {
  const calls = spans.filter((span) => span.type === "rpc");
  const looseCalls = calls.filter((call) => call.parent?.type === "walk");
  // Of a provider that logs no calls, nothing can be told.
  const logsCalls = new Set(calls.map(providerOf));
  const gaps: (Interval & { task: GraphTask })[] = [];
  tasks.forEach((task) => {
    const { span } = task;
    const isTold = isResource(span) && (logsCalls.has(providerOf(span)) || runsInProcess(span));
    const isBookkeeping = task.takesSlot && lengthOf(task) > 0 && !isPathStep(span, false) && lengthOf(span) < QUICK_US;
    if (!isTold && !isBookkeeping) return;
    for (const { startUs, endUs } of subtractInOrder([span], span.children.filter(isOutsideTerraform)))
      gaps.push({ startUs, endUs, task });
  });
  // A call that is tied to no resource is shared among them too.
  const shared = sharingOf(gaps, looseCalls);
  const serialUs = shared((open, loose) => (open > loose ? 1 / open : 0));
  const parallelUs = shared((open, loose) => Math.min(1, loose / open));
  gaps.forEach((gap, at) => {
    gap.task.serialUs += serialUs[at] as number;
    gap.task.parallelUs += (parallelUs[at] as number) - lengthOf(gap);
  });
}
