import path from "node:path";
import { stateDirectory } from "@tfwalk/service/state-directory";

/** What a saved trace is known by. It keeps this when it is marked as unsent. */
export const stemOf = (file: string): string => path.basename(file).replace(/\..*/, "");

export const historyFile = (state?: string): string => path.join(stateDirectory(state), "history", "runs.db");
