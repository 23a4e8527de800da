export { applyEvent, startAssembly, takeFinished } from "./assembly.ts";
export { type Folding, fold, startFolding } from "./fold.ts";
export type { CallSummary, OpenInit, OpenWork, WorkingVertex } from "./open-work.ts";
export { viewOpenWork } from "./open-work-view.ts";
export { type Overflow, place, startOverflow } from "./overflow.ts";
export { settle } from "./settle.ts";
export type { Assembly } from "./state.ts";
export { unfold } from "./unfold.ts";
