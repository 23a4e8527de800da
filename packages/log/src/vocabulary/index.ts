export { keysOfAlike } from "./alike.ts";
export { CALL_STAGES, SETUP_PHASES } from "./calls.ts";
export { isLastWalk } from "./commands.ts";
export {
  isSourcePosition,
  logsVertexErrors,
  lostProvider,
  unansweredIn,
  wasInterrupted,
  wasKilled,
} from "./failures.ts";
export { appliesChange, configuresProvider, kindOfVertex } from "./nodes.ts";
