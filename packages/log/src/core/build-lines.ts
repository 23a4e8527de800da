// Building a graph: its slow transforms, where its blocks are declared, and what follows the plan.
import type { LineContext, MessageReader } from "../runs/log-stream.ts";
import { MASK } from "../scrub/mask.ts";
import { unescapeGo } from "../text/go-string.ts";
import { blankGraph } from "./held-graph.ts";
import { beginTask, endTask, inOperation } from "./tasks.ts";

const SHORTEST_TRANSFORM_MS = 10;
const LAST_TRANSFORM = "TransitiveReductionTransformer";
const ATTACHED =
  /" \(\*[\w.]{1,80}\) config from (?:hcl\.Range\{Filename:"(.{1,512}?)", Start:hcl\.Pos\{Line:(\d{1,7})|(.{1,512}):(\d{1,7}),[\d,-]{1,30}$)/;
const RELATIVE_FILE = /^(?![/~]|\w:)[^\p{Cc}:*?"<>|]{1,250}\.(?:tf|tofu)(?:\.json)?$/u;

/** Each vertex that expands builds a graph of its own, inside the walk. */
const isSubgraph = ({ run }: LineContext): boolean => !run || run.openVertices > 0;

export function endTransform(context: LineContext): void {
  const { reading, run } = context;
  const { transform } = reading;
  if (!transform || !run) return;
  reading.transform = undefined;
  const durationMs = Math.round((run.latestUs - transform.sinceUs) / 1000);
  if (durationMs >= SHORTEST_TRANSFORM_MS) context.emit({ kind: "transform", name: transform.name, durationMs });
  // An apply prints its plan once it has seen that the plan's graph can be built.
  if (transform.name === LAST_TRANSFORM && run.own?.task === "graph_build" && run.command !== "plan") {
    if (inOperation(context)) beginTask(context, "plan_render", true);
    else endTask(context, "graph_build");
  }
}

function readSource(rest: string, context: LineContext): void {
  if (isSubgraph(context) || context.run?.placed) return;
  const match = ATTACHED.exec(rest);
  const quoted = rest.slice(0, match?.index ?? 0);
  if (!match || quoted.includes("[")) return;
  const path = (match[1] === undefined ? (match[3] ?? "") : unescapeGo(match[1])).replaceAll("\\", "/");
  // With TF_DATA_DIR set, an installed module's path is absolute, and would say where the machine keeps things.
  const file = context.scrub.word(path.replace(/^(?:\.\/)+/, ""), RELATIVE_FILE);
  context.reading.sawSources = true;
  if (file && !file.includes(MASK))
    context.emit({
      kind: "source",
      name: context.scrub.quotedName(quoted),
      file,
      fileLine: Number(match[2] ?? match[4]),
    });
}

function notePlanMade(context: LineContext): void {
  const { level, command = "" } = context.run ?? {};
  if (context.reading.planned || level !== "trace" || !["plan", "apply", "destroy"].includes(command)) return;
  context.reading.planned = "nothing";
  context.emit({ kind: "planned" });
}

export const buildLines: Record<string, MessageReader> = {
  "Executing graph transform ": (rest, context) => {
    if (isSubgraph(context)) return;
    endTransform(context);
    const name = context.scrub.name(rest.slice(rest.indexOf(".") + 1));
    if (!name || !context.run) return;
    context.reading.transform = { name, sinceUs: context.run.latestUs };
    context.emit({ kind: "transforming", name });
  },
  'AttachResourceConfigTransformer: attaching to "': readSource,
  "Graph validation failed": (_, context) => {
    context.emit({ kind: "graph_invalid" });
    if (isSubgraph(context)) return;
    context.reading.transform = undefined;
    context.emit({ kind: "task" });
    context.reading.graph = { ...blankGraph(0), untyped: true };
    context.reading.continuation = { of: "invalid_graph", ...context.origin() };
  },
  "building apply graph to check for errors": (_, context) => {
    context.reading.walking = undefined;
    // Below trace level, only a plan logs when this is over.
    const ends = context.run?.level === "trace" || context.run?.command === "plan";
    if (ends) beginTask(context, "graph_build", inOperation(context), "apply");
    notePlanMade(context);
  },
  "no planned changes, skipping apply graph check": (_, context) => notePlanMade(context),
  "DiffTransformer starting": (_, context) => notePlanMade(context),
  // The schemas are loaded first, so the printing begins after the last of these.
  "LoadSchemas: ": (_, context) => {
    const own = context.run?.own;
    if (own?.task === "plan_render") beginTask(context, "plan_render", own.taskSure);
  },
};
