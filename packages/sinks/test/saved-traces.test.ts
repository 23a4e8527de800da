import { readdirSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { latestSavedTrace, pruneTraces, tracesDirectory } from "@tfwalk/history/spool";
import { describe, expect, it } from "vitest";
import { scratchDirectory } from "../../../test/support/workspace.ts";
import { SavedTrace } from "../src/files/saved-trace.ts";

function begun(state) {
  const trace = new SavedTrace(state);
  trace.write("{}\n");
  return trace;
}

describe("the state directory", () => {
  it("is private, and its latest trace is the latest finished one", () => {
    const state = path.join(scratchDirectory(), "state");
    expect(latestSavedTrace(state)).toBeUndefined();
    const finished = begun(state);
    finished.close();
    const open = begun(state);
    expect(latestSavedTrace(state)).toBe(finished.file);
    const modes = [state, tracesDirectory(state), finished.file].map((file) => statSync(file).mode & 0o777);
    expect(modes).toEqual([0o700, 0o700, 0o600]);
    open.discard();
  });

  it("keeps 100 traces for 30 days, unsent ones longer, and files that are not its own for ever", () => {
    const state = scratchDirectory();
    const directory = tracesDirectory(state);
    const unsent = begun(state);
    unsent.markUnsent();
    unsent.close();
    writeFileSync(path.join(directory, "mine.jsonl"), "");
    for (let count = 0; count < 105; count++) begun(state).close();
    pruneTraces(state, () => false);
    expect(readdirSync(directory)).toHaveLength(102);

    const afterDays = (days) => {
      pruneTraces(state, () => false, Date.now() + days * 86_400_000);
      return readdirSync(directory).sort();
    };
    expect(afterDays(31)).toEqual([path.basename(unsent.file), "mine.jsonl"]);
    expect(afterDays(91)).toEqual(["mine.jsonl"]);
  });
});
