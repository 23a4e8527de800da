// The start and end of vertex visits (0.12 and later) and of eval trees (up to 0.13).

import type { LineContext, MessageReader } from "../runs/lane.ts";
import { endOfGoString, goStrings } from "../text/go-string.ts";
import { ERROR_LIST } from "./eval-lines.ts";
import { emitEdge } from "./graph-lines.ts";
import { beginTestVisit, endTestVisit } from "./test-lines.ts";

const WANTED_VERBS = new Set(["st", "vi", "ex"]);
/** The errors that a test can expect. */
const CONDITION = /^(?:Invalid value for variable|[\w ]{1,30}(?:condition|assertion) failed)/;
const VISIT = ": starting visit (";

function beginVisit(name: string, goType: string, context: LineContext): void {
  context.reading.hasVisits = true;
  if (goType.endsWith(".graphNodeRoot")) {
    context.reading.hiddenRoots++;
    return;
  }
  const type = context.scrub.name(goType.slice(goType.indexOf(".") + 1));
  context.emit({ kind: "visit", name, type: type ?? "" });
}

function endVisit(name: string, failed: boolean, context: LineContext): void {
  if (name === "root" && context.reading.hiddenRoots > 0) context.reading.hiddenRoots--;
  else context.emit(failed ? { kind: "visited", name, failed } : { kind: "visited", name });
}

function readError(name: string, summary: string, context: LineContext): void {
  if (ERROR_LIST.test(summary)) context.reading.continuation = { of: "errors", vertex: name };
  else
    context.emit({
      kind: "error",
      name,
      summary: context.scrub.freeText(summary),
      ...(CONDITION.test(summary) && { condition: true }),
    });
}

function readQuotedVertex(rest: string, context: LineContext): void {
  const close = endOfGoString(rest, 0);
  const at = close + 1;
  // Many say only where the vertex belongs, or how its subgraph is getting on.
  if (close < 0 || (rest[at] === ":" && !WANTED_VERBS.has(rest.slice(at + 2, at + 4)))) return;
  const quoted = rest.slice(0, close);
  const name = context.scrub.quotedName(quoted);
  if (rest.startsWith(VISIT, at)) {
    const goType = rest.slice(at + VISIT.length, -1);
    if (!beginTestVisit(quoted, goType, context)) beginVisit(name, goType, context);
  } else if (rest.startsWith(": visit complete", at)) {
    if (!endTestVisit(quoted, context)) endVisit(name, rest.endsWith("errors"), context);
  } else if (rest.startsWith(": expanding dynamic subgraph", at)) context.emit({ kind: "expand", name });
  else if (rest.startsWith(" error: ", at)) readError(name, rest.slice(at + 8), context);
  else if (rest.startsWith(" panicked", at)) {
    context.emit({ kind: "error", name, summary: "panicked" });
    context.emit({ kind: "panic" });
  } else if (rest.startsWith(", got dep: ", at)) {
    emitEdge(name, context.scrub.quotedName(goStrings(rest.slice(at))[0] ?? ""), context);
  }
}

/** Up to 0.11 a vertex is `root.PATH.NAME`, quoted from 0.7, and its name repeats the path as `module.PATH.`. */
function readOldVertex(rest: string, context: LineContext): void {
  const dependencyAt = rest.indexOf(", got dep: ");
  if (dependencyAt >= 0) {
    emitEdge(
      context.scrub.name(rest.slice(0, dependencyAt)),
      context.scrub.name(rest.slice(dependencyAt + 11)),
      context,
    );
  } else if (rest.endsWith(": expanding/walking dynamic subgraph")) {
    const path = rest.slice(0, rest.lastIndexOf(": ")).replaceAll("'", "");
    const moduleAt = path.indexOf(".module.");
    const name = context.scrub.name(path.slice(moduleAt < 0 ? "root.".length : moduleAt + 1));
    if (name) context.emit({ kind: "expand", name });
  }
}

const tree =
  (kind: "tree" | "tree_end"): MessageReader =>
  (rest, context) => {
    const name = context.scrub.name(rest);
    if (name) context.emit({ kind, name });
  };
const [enterTree, exitTree] = [tree("tree"), tree("tree_end")];

const skip: MessageReader = (rest, context) => {
  const [quoted] = goStrings(rest);
  if (quoted !== undefined && quoted !== "root") context.emit({ kind: "skip", name: context.scrub.quotedName(quoted) });
};

export const vertexLines: Record<string, MessageReader> = {
  'vertex "': readQuotedVertex,
  "vertex ": readOldVertex,
  "Entering eval tree: ": enterTree,
  "Exiting eval tree: ": exitTree,
  "[walk": (rest, context) => {
    const message = rest.slice(rest.indexOf("] ") + 2);
    if (message.startsWith("Entering eval tree: ")) enterTree(message.slice(20), context);
    else if (message.startsWith("Exiting eval tree: ")) exitTree(message.slice(19), context);
  },
  "dag/walk: upstream of ": skip,
  "dag/walk: upstream errored, not walking ": skip,
};
