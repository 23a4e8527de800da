export { Dependency, type Log, messageOf, OutageError, RefusedError } from "./dependency.ts";
export { pause, within } from "./pause.ts";
