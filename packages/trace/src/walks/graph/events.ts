// What each line about a walk's graph and vertices does.

import type { EventOf } from "@tfwalk/log";
import { logsVertexErrors } from "@tfwalk/log/vocabulary";
import { ignoreLaterKind } from "@tfwalk/model";
import { noteWalkWentOn } from "../backend/saves.ts";
import { endRequestNamedIn } from "../provider/http-unanswered.ts";
import { noteCaveat } from "../run/facts.ts";
import { failTest } from "../run/test.ts";
import type { Assembly } from "../state.ts";
import { noteDeferred, noteImported } from "../vertex/details.ts";
import { continueError, failEval, failResource, failVertex, skipVertex } from "../vertex/errors.ts";
import { beginVisit, endVisit, noteEval, noteWork } from "../vertex/events.ts";
import { endSavedChange } from "../vertex/no-end-line.ts";
import { expandVertex } from "../vertex/open.ts";
import { addEdges } from "./dependencies.ts";
import { noteWaiting } from "./waiting.ts";
import { currentWalk } from "./walk.ts";

export type WalkEvent = EventOf<
  | "visit"
  | "tree"
  | "visited"
  | "tree_end"
  | "work"
  | "expand"
  | "skip"
  | "error"
  | "eval_error"
  | "eval"
  | "state_saved"
  | "edges"
  | "deferred"
  | "imported"
  | "resource_failed"
  | "waiting"
>;

export function applyToWalk(assembly: Assembly, event: WalkEvent): void {
  const { walk } = assembly;
  switch (event.kind) {
    case "visit":
    case "tree":
      beginVisit(
        assembly,
        currentWalk(assembly, event),
        event.name,
        event.t,
        event.kind === "visit" ? (event.type ?? "") : undefined,
      );
      break;
    case "visited":
    case "tree_end":
      if (walk) endVisit(assembly, walk, event);
      break;
    case "work":
      if (walk || event.stage === "apply") noteWork(assembly, currentWalk(assembly, event), event);
      break;
    case "expand":
      if (walk) expandVertex(assembly, walk, event.name, event.t);
      break;
    case "skip":
      skipVertex(assembly, currentWalk(assembly, event), event.name, event.t);
      break;
    case "error":
      if (event.continued) {
        if (assembly.walk) continueError(assembly.walk, event);
        break;
      }
      // From 0.14 to 1.0 this is the only line with a plan's error. Later it repeats one.
      if (event.ofSubgraph && (logsVertexErrors(assembly.run.version) || !assembly.run.version)) break;
      if (assembly.test && !event.condition) failTest(assembly, event.summary);
      endRequestNamedIn(assembly, event);
      failVertex(assembly, currentWalk(assembly, event), event);
      break;
    case "eval_error":
      failEval(assembly, currentWalk(assembly, event), event);
      break;
    case "eval":
      if (walk) noteEval(assembly, walk, event);
      break;
    case "state_saved":
      noteWalkWentOn(assembly, event.t);
      if (walk) endSavedChange(assembly, walk, event.t);
      break;
    case "edges":
      if (walk && !addEdges(walk, event.rows)) noteCaveat(assembly.run, "graph_too_large");
      break;
    case "deferred":
      if (walk) noteDeferred(walk, event);
      break;
    case "imported":
      if (walk) noteImported(assembly, walk, event);
      break;
    case "resource_failed":
      // From 1.1 on, a line with the summary follows.
      if (!logsVertexErrors(assembly.run.version)) failResource(assembly, currentWalk(assembly, event), event);
      break;
    case "waiting":
      noteWaiting(currentWalk(assembly, event), event);
      break;
    default:
      ignoreLaterKind(event);
  }
}
