import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { runsOf, spansOf } from "./spans.ts";

/** The run spans of every trace in a state directory, in the order in which they began. */
export function savedRuns(state) {
  const directory = path.join(state, "traces");
  const files = existsSync(directory) ? readdirSync(directory).filter((name) => name.endsWith(".jsonl")) : [];
  return runsOf(files.flatMap((name) => spansOf(readFileSync(path.join(directory, name), "utf8"))));
}
