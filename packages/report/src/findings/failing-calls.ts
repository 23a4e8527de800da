// API calls that were throttled, or that failed. Polling is neither: each of its calls is answered.
import { greatest, groups, sum } from "d3-array";
import { code, counted, duration, type Phrase, phrase, some } from "../format/phrase.ts";
import { type Loss, lostByOwner, statusOf, totalRetries } from "../measure/retries.ts";
import { coveredUs, lengthOf, toMs } from "../run/intervals.ts";
import { addressOf, type TreeSpan, textOf } from "../run/span-tree.ts";
import { effectUs } from "../schedule/what-if.ts";
import { boundedAdvice, type Candidate, type Evidence, isQueueing } from "./candidate.ts";
import { timeOf } from "./wording.ts";

/** How the attempt that cost most was answered, among those that were answered alike. */
export function describeAnswers(losses: Loss[]): Phrase {
  const keyOf = ({ attempt, call }: Loss) => `${call.name} ${attempt && statusOf(attempt)}`;
  const [, alike = []] = greatest(groups(losses, keyOf), ([, each]) => sum(each, lengthOf)) ?? [];
  const { attempt, call } = alike[0] as Loss;
  const [status, error] = [attempt && statusOf(attempt), attempt && textOf(attempt, "error.type")];
  const named = error && error !== String(status) ? phrase` (${code(error)})` : "";
  let answer = status ? phrase`was answered ${status}${named}` : phrase`got no answer that the log shows${named}`;
  if (!attempt) answer = phrase`was retried`;
  const times = alike.length > 1 ? `on ${counted(alike.length, "attempt")}, the first` : "once,";
  return phrase`${code(call.name)} ${answer} ${times} at line ${String((attempt ?? call).line)}.`;
}

function describe({ run, critical, estimated }: Evidence, losses: Loss[], throttled: boolean): Candidate[] {
  const worst = greatest(losses, lengthOf);
  if (!worst) return [];
  const lostUs = lostByOwner(losses);
  const onPathUs = sum(lostUs, ([owner, us]) => (critical.has(owner) ? us : 0));
  const savingUs = -effectUs(run, new Map([...lostUs].map(([owner, us]) => [owner, -us])));
  // A call that is tied to no resource is on no known path; at worst the whole walk waited for it.
  const looseUs = coveredUs(losses.filter((loss) => !loss.owner));
  const stakeMs = toMs(Math.min(coveredUs(losses), Math.max(onPathUs, savingUs) + looseUs));
  const { retries, lostMs, operations } = totalRetries(losses);
  const counts = throttled ? counted(losses.length, "throttled call") : counted(retries, "retry", "retries");
  const names = operations.map((operation) => operation.name);
  const hit: TreeSpan | undefined = greatest(lostUs, ([, us]) => us)?.[0];
  const type = textOf(worst.call, "terraform.resource.type");
  const details = [
    ...(throttled ? [] : [describeAnswers(losses)]),
    phrase`${counts} lost ${duration(lostMs)} in all${throttled || names.length > 1 ? phrase`, in ${some(names)}` : ""}.`,
  ];
  if (hit) details.push(phrase`${lostUs.size > 1 ? "Worst hit:" : "All of it fell on"} ${code(addressOf(hit))}.`);
  else if (type) details.push(phrase`The worst was for a resource of type ${code(type)}.`);
  const time = looseUs > 0 ? `up to ${duration(stakeMs)}` : timeOf(stakeMs, estimated);
  const failed = losses.some(({ attempt }) => attempt !== undefined);
  const cause = throttled ? "Throttling" : failed ? "API calls that failed and were retried" : "Retried API calls";
  const [operation = ""] = names;
  const host = textOf(worst.call, "server.address");
  const limited = host && operation.endsWith(` ${host}`) ? phrase`at ${code(host)}` : phrase`for ${code(operation)}`;
  const advice = boundedAdvice(
    stakeMs,
    (saving) => phrase`A higher rate limit ${limited}, or fewer callers sharing it, would save ${saving}.`,
  );
  return [
    {
      kind: "retries",
      stakeMs,
      title: phrase`${cause} cost ${time}`,
      details,
      advice: throttled ? advice : undefined,
      estimated: estimated || looseUs > 0,
      span: hit ?? worst.call,
      causes: (other) =>
        isQueueing(other) ||
        ["refresh", "provider_calls", "chain"].includes(other.kind) ||
        (other.span !== undefined && lostUs.has(other.span)),
    },
  ];
}

export function findFailingCalls(evidence: Evidence): Candidate[] {
  // The findings on the state and on installing speak for their own requests.
  const losses = evidence.losses.filter(({ call }) => call.parent?.type !== "step");
  return [true, false].flatMap((throttled) =>
    describe(
      evidence,
      losses.filter((loss) => loss.throttled === throttled),
      throttled,
    ),
  );
}
