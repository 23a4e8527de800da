export type { OutputOptions } from "./options.ts";
export { TraceOutput } from "./trace-output.ts";
