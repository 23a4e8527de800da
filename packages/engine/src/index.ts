export type { RunContext, RunDestination, RunOrigin } from "./context.ts";
