// What the log could not tell.
import { groups } from "d3-array";
import { coveredUs, lengthOf } from "../run/intervals.ts";
import { isWhole, type RunTree } from "../run/run-tree.ts";
import { isInferred, isProvisioning, listOf, type TreeSpan, textOf } from "../run/span-tree.ts";
import { providerOf, resourcesOf } from "./totals.ts";
import { looseCallsOf } from "./wall-time.ts";

/** These work on the machine itself, or through a program, and call no API. */
const MAKES_NO_REQUESTS = new Set(
  "archive cloudinit external local null random template terraform time tls unknown".split(" "),
);
const SLOW_US = 5e6;
const NAMED = 3;

/** The providers that did slow work, and of whose requests the log shows none. */
function unreadProviders(run: RunTree): string[] {
  // A paste of some lines may just have left the requests out.
  if (!isWhole(run) && !run.spans.some(({ type }) => type === "provider_init" || type === "rpc")) return [];
  const read = new Set(run.ofType("http").map(providerOf));
  const ownUs = (span: TreeSpan) => lengthOf(span) - coveredUs(span.children.filter(isProvisioning));
  const slow = [...resourcesOf(run), ...looseCallsOf(run)].filter(
    (span) => lengthOf(span) >= SLOW_US && ownUs(span) >= SLOW_US,
  );
  return groups(slow, providerOf)
    .map(([provider]) => provider)
    .filter((provider) => !read.has(provider) && !MAKES_NO_REQUESTS.has(provider));
}

export function notesOf(run: RunTree): string[] {
  const notes = [...listOf(run.span, "terraform.notes")];
  if (run.coarse) notes.push("The log has whole-second stamps, so times are estimates, good to about 1s.");
  const isGuessed = (span: TreeSpan) => isInferred(span) && lengthOf(span) > 1e6;
  if (run.traced && !run.coarse && run.walks.some((walk) => walk.resources.some(isGuessed))) {
    notes.push("The log lacks the start or end of some resources, so their times are estimates.");
  }
  const why =
    textOf(run.span, "terraform.log.level") === "info"
      ? "providers log their requests only from debug level"
      : "it may make none, log none, or log them in a way that tfwalk does not know";
  for (const provider of unreadProviders(run).slice(0, NAMED)) {
    notes.push(`The ${provider} provider was slow, but tfwalk found none of its API requests in the log; ${why}.`);
  }
  return notes;
}
