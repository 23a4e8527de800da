// What each line about a walk's graph and vertices does.

import { ignoreLaterKind } from "@tfwalk/model";
import type { EventOf } from "@tfwalk/tflog";
import { noteCaveat } from "../run/facts.ts";
import type { Assembly } from "../state.ts";
import { endVertex } from "../vertex/end.ts";
import { failEval, failVertex, skipVertex } from "../vertex/errors.ts";
import { beginVisit, endVisit, noteEval, noteWork } from "../vertex/events.ts";
import { noteStateSaved } from "../vertex/no-end-line.ts";
import { expandVertex } from "../vertex/open.ts";
import { addEdges } from "./dependencies.ts";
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
      failVertex(assembly, currentWalk(assembly, event), event);
      break;
    case "eval_error":
      failEval(assembly, currentWalk(assembly, event), event);
      break;
    case "eval":
      if (walk) noteEval(assembly, walk, event);
      break;
    case "state_saved": {
      const saved = walk && noteStateSaved(assembly, walk, event.t);
      if (saved) endVertex(assembly, walk, saved, event.t);
      break;
    }
    case "edges":
      if (walk && !addEdges(walk, event.rows)) noteCaveat(assembly.run, "graph_too_large");
      break;
    default:
      ignoreLaterKind(event);
  }
}
