// How tfwalk starts more processes of itself: by its one entry point, be that a script or the executable.
import { fileURLToPath } from "node:url";

/** The build sets it. */
declare const IS_EXECUTABLE: boolean | undefined;

export const isExecutable: boolean = typeof IS_EXECUTABLE !== "undefined" && IS_EXECUTABLE;

export type InternalProgram =
  "echo" | "history-expected" | "history-maintenance" | "serve-worker" | "shim" | "spool-guard";

/** The first argument of such a process is this and its name. */
export const INTERNAL = "internal:";

/** The build puts every chunk beside it. The executable has it inside. */
export const entryScript = isExecutable ? undefined : fileURLToPath(new URL("./tfwalk.js", import.meta.url));

/** What goes between `process.execPath` and tfwalk's arguments. Without `--`, Node 20 takes a later `--env-file` for its own. */
export const entryArguments: readonly string[] = entryScript ? ["--", entryScript] : [];

/** The arguments with which `process.execPath` runs this program. */
export const internalArguments = (name: InternalProgram, ...args: string[]): string[] => [
  ...entryArguments,
  INTERNAL + name,
  ...args,
];
