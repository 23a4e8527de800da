// The rows for what a wrapped run's processes show, where that took much of the run.
import { coveredUs, type Interval } from "@tfwalk/analysis/run/intervals";
import { formatDuration, formatPeer, isLauncher, type Span } from "@tfwalk/model";
import { counted } from "@tfwalk/model/phrase";
import { greatest, group, groups, sort } from "d3-array";
import type { SummaryRow } from "./rows.ts";
import { SHOWN, type TalliedProcess, type Tally } from "./tally.ts";

const LEAST_US = 2e6;
const LEAST_SHARE = 0.25;
/** Every run fills its cores as its providers start. */
const LEAST_BOUND_SHARE = 0.4;

const time = (us: number): string => formatDuration(us / 1000);

function longest<Each extends Interval>(all: Each[], nameOf: (each: Each) => string, leastUs: number) {
  const totals = groups(all, nameOf).map(([name, alike]) => ({ name, count: alike.length, us: coveredUs(alike) }));
  return sort(
    totals.filter(({ us }) => us >= leastUs),
    ({ us }) => -us,
  ).slice(0, SHOWN);
}

function childTexts(run: Span, { processes, walkIds }: Tally, leastUs: number): string[] {
  const byParent = group(processes, (each) => each.parentSpanId);
  // A launcher that spent its time on one command is best known by that command.
  const commandOf = (process: TalliedProcess): string => {
    const alike = greatest(group(byParent.get(process.spanId) ?? [], ({ name }) => name).values(), coveredUs) ?? [];
    const [inner] = alike;
    return inner && isLauncher(process.name) && coveredUs(alike) * 2 >= coveredUs([process])
      ? commandOf(inner)
      : process.name;
  };
  // One that is under no work held none up.
  const noWork = new Set<string | undefined>([run.spanId, ...walkIds, ...processes.map(({ spanId }) => spanId)]);
  const awaited = processes.filter(({ parentSpanId }) => !noWork.has(parentSpanId));
  return longest(awaited, commandOf, leastUs).map(
    ({ name, count, us }) => `${name} ran for ${time(us)}${count > 1 ? ` in all, ${count} times` : ""}`,
  );
}

function connectionTexts({ events }: Span, leastUs: number): string[] {
  const stretches = events.flatMap(({ name, timeUs, attributes }) => {
    const state = attributes["terraform.connection.state"];
    if (name !== "connection" || state === "open") return [];
    const isChild = attributes["terraform.process.id"] !== undefined;
    const who = (!isChild && attributes["terraform.provider"]) || attributes["process.executable.name"];
    const peer = formatPeer(attributes["network.peer.address"] ?? "", attributes["network.peer.port"] ?? 0);
    return {
      text: `${who} ${state === "connecting" ? "could not connect to" : "had no answer from"} ${peer}`,
      startUs: timeUs,
      endUs: timeUs + (attributes["terraform.usage.duration_ms"] ?? 0) * 1000,
    };
  });
  return longest(stretches, ({ text }) => text, leastUs).map(({ name, us }) => `${name} for ${time(us)}`);
}

function processorTexts({ attributes }: Span, leastUs: number): string[] {
  const boundUs = (attributes["terraform.usage.bound_ms"] ?? 0) * 1000;
  const cores = `${attributes["terraform.usage.quota"] ? "a quota of " : ""}${counted(attributes["terraform.usage.cores"] ?? 0, "core")}`;
  return boundUs >= leastUs ? [`short of processor time for ${time(boundUs)}, on ${cores}`] : [];
}

/** `workUs` is the run's length without its prompts. */
export function processRows(run: Span, tally: Tally, workUs: number): SummaryRow[] {
  const least = (share: number) => Math.max(LEAST_US, workUs * share);
  return [
    ["child", childTexts(run, tally, least(LEAST_SHARE))],
    ["connection", connectionTexts(run, least(LEAST_SHARE))],
    ["processor", processorTexts(run, least(LEAST_BOUND_SHARE))],
  ];
}
