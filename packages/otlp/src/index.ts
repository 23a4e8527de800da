export { Delivery } from "./delivery.ts";
export { encodeLines } from "./encode.ts";
export type { SendOutcome } from "./outcome.ts";
export { isSavedTrace, readTrace } from "./read-trace.ts";
export { createSender, type Sender, SPANS_PER_REQUEST } from "./sender.ts";
export { type OtlpTarget, otlpTarget, type Protocol } from "./target.ts";
export { openTraceFile, type TraceFile } from "./trace-file.ts";
