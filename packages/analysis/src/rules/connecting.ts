// A connection that stayed in its handshake: a firewall, a route or a proxy, and not a slow API.

import { formatPeer } from "@tfwalk/model";
import { greatest, groups } from "d3-array";
import { connectionsOf, type Stretch } from "../measure/usage.ts";
import { coveredUs, lengthOf, toMs } from "../run/intervals.ts";
import { addressOf, isResource, ownerOf } from "../run/span-tree.ts";
import { defineRule, type Evidence } from "./rule.ts";
import { activityIn } from "./shared/activity.ts";
import { costOf, heldDuring, holdOf, workOfConnection } from "./shared/held-up.ts";
import { namesOf } from "./shared/names.ts";
import { hostOf } from "./shared/waited-for.ts";

/** A handshake whose first packet is lost takes a second. */
const MIN_US = 1_500_000;

function match(evidence: Evidence, stretches: Stretch[]) {
  const { run } = evidence;
  const longest = greatest(stretches, lengthOf) as Stretch;
  const { address, port, process, provider } = longest;
  const holds = stretches.flatMap((stretch) =>
    heldDuring(workOfConnection(run, stretch), stretch).map((span) => ({
      ...holdOf(span, stretch),
      work: span.type === "step" ? (ownerOf(span) ?? span) : span,
    })),
  );
  const { stakeMs, gainMs, filled, longest: span } = costOf(evidence, holds);
  if (!span) return [];
  const held = new Set(holds.map((hold) => hold.work));
  const later = connectionsOf(run).filter((each) => each.state !== "connecting" && each.startUs >= longest.endUs - 1e6);
  return {
    facts: {
      address,
      port,
      host: hostOf(run, longest),
      process,
      provider,
      ms: toMs(coveredUs(stretches)),
      activity: activityIn(run, span),
      held: namesOf(new Set([...held].filter(isResource).map(addressOf))),
      madeLater: later.some((each) => each.address === address && each.port === port),
    },
    stakeMs,
    advice: { id: "open_route" as const, subject: formatPeer(address, port), savingMs: gainMs },
    estimated: true,
    span,
    members: filled,
    affected: new Set([...held].flatMap((each) => [each, ...each.children])),
  };
}

export const connecting = defineRule({
  id: "connecting",
  kind: "connecting",
  find: (evidence) =>
    groups(
      connectionsOf(evidence.run).filter((each) => each.state === "connecting" && lengthOf(each) >= MIN_US),
      ({ provider, address, port }) => `${provider} ${address} ${port}`,
    ).flatMap(([, stretches]) => match(evidence, stretches)),
  identity: ({ address, port }) => formatPeer(address, port),
});
