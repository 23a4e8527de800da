// The start and end of vertex visits (0.12 and later) and of eval trees (up to 0.13).

import type { Continuation, LineContext, MessageReader } from "../runs/log-stream.ts";
import { causeIn } from "../scrub/detail.ts";
import { endOfGoString, goStrings } from "../text/go-string.ts";
import { Openings } from "../text/openings.ts";
import { ERROR_LIST } from "./eval-lines.ts";
import { emitEdge } from "./graph-lines.ts";
import { mayBePrinted } from "./printed-lines.ts";
import { beginTestVisit, endTestVisit } from "./test-lines.ts";

const MAX_ERROR_LINES = 12;

/** The errors that a test can expect. */
const CONDITION = /^(?:Invalid value for variable|[\w ]{1,30}(?:condition|assertion) failed)/;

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
  const isList = ERROR_LIST.test(summary);
  context.reading.continuation = isList
    ? { of: "errors", vertex: name }
    : { of: "error", vertex: name, lastLine: context.line + MAX_ERROR_LINES };
  if (isList) return;
  context.emit({
    kind: "error",
    name,
    summary: context.scrub.freeText(summary),
    ...(CONDITION.test(summary) && { condition: true }),
  });
}

/** Many providers put an API's whole answer in the summary, and the cause is then on a later line. */
export function readErrorLine(line: string, error: Extract<Continuation, { of: "error" }>, context: LineContext): void {
  // On a console, what Terraform prints may follow, and be of another error.
  if (context.line > error.lastLine || mayBePrinted(line)) {
    context.reading.continuation = undefined;
    return;
  }
  const summary = causeIn(line, context.scrub);
  if (summary) context.emit({ kind: "error", name: error.vertex, summary, continued: true });
}

type VertexReader = (name: string, rest: string, context: LineContext, quoted: string) => void;

/** By what follows the name. Many other lines say only where the vertex belongs, or how its subgraph is getting on. */
const afterName = new Openings<VertexReader>({
  ": starting visit (": (name, rest, context, quoted) => {
    const goType = rest.slice(0, -1);
    if (!beginTestVisit(quoted, goType, context)) beginVisit(name, goType, context);
  },
  ": visit complete": (name, rest, context, quoted) => {
    if (!endTestVisit(quoted, context)) endVisit(name, rest.endsWith("errors"), context);
  },
  ": expanding dynamic subgraph": (name, _, context) => context.emit({ kind: "expand", name }),
  " error: ": readError,
  // Before 0.15 no error follows.
  ": dynamic subgraph encountered errors": (name, rest, context) => {
    const summary = rest.slice(": ".length);
    if (!ERROR_LIST.test(summary))
      context.emit({ kind: "error", name, summary: context.scrub.freeText(summary), ofSubgraph: true });
  },
  " panicked": (name, _, context) => {
    context.emit({ kind: "error", name, summary: "panicked" });
    context.emit({ kind: "panic" });
  },
  ", got dep: ": (name, rest, context) => emitEdge(name, context.scrub.quotedName(goStrings(rest)[0] ?? ""), context),
});

function readQuotedVertex(rest: string, context: LineContext): void {
  const close = endOfGoString(rest, 0);
  const known = close < 0 ? undefined : afterName.find(rest, close + 1);
  if (!known) return;
  const quoted = rest.slice(0, close);
  known.value(context.scrub.quotedName(quoted), rest.slice(close + 1 + known.opening.length), context, quoted);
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
