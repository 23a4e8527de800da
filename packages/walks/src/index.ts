export { applyEvent } from "./apply-event.ts";
export type { CallSummary, OpenInit, OpenWork, WorkingVertex } from "./open-work.ts";
export { viewOpenWork } from "./open-work-view.ts";
export { takeFinished } from "./run/open-span.ts";
export { settle } from "./settle.ts";
export { type Folding, fold, startFolding } from "./sizing/fold.ts";
export { type Overflow, place, startOverflow } from "./sizing/overflow.ts";
export { unfold } from "./sizing/unfold.ts";
export { type Assembly, startAssembly } from "./state.ts";
