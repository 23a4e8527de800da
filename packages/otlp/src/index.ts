export { encodeLines } from "./encode.ts";
export { countTrace, isSavedTrace, readTrace } from "./read-trace.ts";
export type { SendOutcome } from "./send/outcome.ts";
export { createSender, type Sender } from "./send/sender.ts";
export { type OtlpTarget, otlpTarget } from "./target.ts";
