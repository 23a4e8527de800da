// What the processes show a finding's span to have been waiting for.
import { RUNS_PROGRAMS } from "@tfwalk/model";
import { greatest, least } from "d3-array";
import { callsOf } from "../../measure/totals.ts";
import { connectionsOf, type Stretch } from "../../measure/usage.ts";
import type { WaitedFor } from "../../report-types.ts";
import { type Interval, lengthOf, overlapUs, toMs } from "../../run/intervals.ts";
import type { RunTree } from "../../run/run-tree.ts";
import { descendants, isInferred, isProvisioning, type TreeSpan, textOf } from "../../run/span-tree.ts";
import { commandOf, workOfConnection } from "./held-up.ts";

const MIN_WAIT_US = 1e6;
const MIN_SHARE = 0.3;
/** An open connection may be idle, so it must have lasted through nearly all of the work. */
const MIN_SHARE_IF_OPEN = 0.8;

/** The host that the provider's log names for calls of that time, if it names just one. Nothing is looked up. */
export function hostOf({ spans }: RunTree, stretch: Stretch): string | undefined {
  const hosts = new Set(
    callsOf(spans)
      .filter((call) => textOf(call, "terraform.provider") === stretch.provider)
      .filter(
        (call) =>
          overlapUs(call, stretch) >= Math.min(lengthOf(call), lengthOf(stretch)) / 2 && lengthOf(call) >= MIN_WAIT_US,
      )
      .flatMap((call) => textOf(call, "server.address") ?? []),
  );
  const [host] = hosts;
  return hosts.size === 1 && host !== stretch.address ? host : undefined;
}

function connectionOf(run: RunTree, span: TreeSpan, inside: TreeSpan[]): WaitedFor | undefined {
  const provisioning = greatest(inside.filter(isProvisioning), lengthOf);
  const work = provisioning && lengthOf(provisioning) >= lengthOf(span) / 2 ? provisioning : span;
  const provider = work.type === "step" ? undefined : textOf(span, "terraform.provider");
  // Where the log has the calls, they say more than that a connection was open.
  const logsCalls = run.ofType("http").some((call) => textOf(call, "terraform.provider") === provider);
  const isLong = ({ state, ...stretch }: Stretch) =>
    overlapUs(work, stretch) >=
    Math.max(MIN_WAIT_US, lengthOf(work) * (state === "open" ? MIN_SHARE_IF_OPEN : MIN_SHARE));
  const mayHold = (stretch: Stretch) =>
    (provider !== undefined && provider !== RUNS_PROGRAMS) || workOfConnection(run, stretch).includes(work);
  const stretches = connectionsOf(run)
    .filter(
      (each) => each.provider === provider && isLong(each) && !(each.state === "open" && (logsCalls || !provider)),
    )
    .filter(mayHold);
  const misfitUs = ({ startUs, endUs }: Interval) => Math.abs(startUs - work.startUs) + Math.abs(endUs - work.endUs);
  const telling = stretches.filter(({ state }) => state !== "open");
  const best = least(telling.length > 0 ? telling : stretches, misfitUs);
  if (!best) return undefined;
  const isShared = workOfConnection(run, best).some(
    (other) => other !== work && overlapUs(other, best) >= lengthOf(best) / 2,
  );
  const { state: on, address, port, process } = best;
  const ambiguous = isShared && (stretches.length > 1 || misfitUs(best) > MIN_WAIT_US * 1.5);
  return { on, address, port, host: hostOf(run, best), process, ms: toMs(overlapUs(work, best)), ambiguous };
}

/** A connection of a child, or of a process under it, that got no answer. One that was never made has a finding of its own. */
export function connectionOfChild(run: RunTree, child: TreeSpan): WaitedFor | undefined {
  const id = textOf(child, "terraform.process.id");
  const stuck = connectionsOf(run).filter(
    (each) => each.child !== undefined && each.child === id && each.state === "unanswered",
  );
  const longest = greatest(stuck, lengthOf);
  if (!longest || lengthOf(longest) < Math.max(MIN_WAIT_US, lengthOf(child) * MIN_SHARE)) return undefined;
  const { state: on, address, port, process } = longest;
  return { on, address, port, process, ms: toMs(lengthOf(longest)), ambiguous: false };
}

export function waitedFor(run: RunTree, span: TreeSpan): WaitedFor | undefined {
  if (span.type === "run" || span.type === "walk" || run.span.attributes["terraform.usage.cores"] === undefined)
    return undefined;
  const inside = descendants(span);
  const connection = connectionOf(run, span, inside);
  const child = greatest(
    inside.filter(({ type }) => type === "process"),
    lengthOf,
  );
  if (!child || lengthOf(child) < Math.max(MIN_WAIT_US, lengthOf(span) * MIN_SHARE)) return connection;
  if (connection?.on === "connecting" || (connection?.on === "unanswered" && connection.ms > toMs(lengthOf(child))))
    return connection;
  return { on: "process", process: commandOf(child).name, ms: toMs(lengthOf(child)), ambiguous: isInferred(child) };
}
