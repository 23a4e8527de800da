// macOS is given as a parameter: these run on whatever file system the machine has.
import fs, { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import path from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { scratchDirectory, writeFiles } from "../../../test/support/workspace.ts";
import { stateDirectory } from "../src/state-directory.ts";

function mac({ old = true } = {}) {
  const home = scratchDirectory();
  const [former, proper] = ["Library/Logs/tfwalk", ".local/state/tfwalk"].map((place) => path.join(home, place));
  if (old) writeFiles(former, { "history/runs.db": "runs", salt: "salt" });
  const start = (env = {}) => stateDirectory(undefined, { platform: "darwin", env: { HOME: home, ...env } });
  return { home, former, proper, start };
}

const historyIn = (directory) => readFileSync(path.join(directory, "history/runs.db"), "utf8");

/** Runs `fault` before the nth call that changes the disk, and with `onward` before each later one. */
function atStep(nth, fault, { onward = false } = {}) {
  let step = 0;
  const spies = ["mkdirSync", "symlinkSync", "renameSync"].map((name) => {
    const real = fs[name];
    return vi.spyOn(fs, name).mockImplementation((...args) => {
      if (++step === nth || (onward && step > nth)) fault();
      return real(...args);
    });
  });
  function restore() {
    for (const spy of spies) spy.mockRestore();
    syncBuiltinESMExports();
    return step;
  }
  syncBuiltinESMExports();
  onTestFinished(() => void restore());
  return restore;
}

describe("the state directory on macOS", () => {
  it("is where it is on Linux, and is not made by asking", () => {
    const { home, proper, start } = mac({ old: false });
    expect([start(), start({ XDG_STATE_HOME: `${home}/x` })]).toEqual([proper, `${home}/x/tfwalk`]);
    expect(readdirSync(home)).toEqual([]);
  });

  it("takes along what was there, and an older tfwalk goes on writing to it", () => {
    const { former, proper, start } = mac();
    const open = fs.openSync(path.join(former, "history/runs.db"), "a");
    expect([start(), start()]).toEqual([proper, proper]);
    fs.writeSync(open, " and more");
    fs.closeSync(open);
    writeFiles(former, { "traces/later.jsonl": "" });
    // As a cleaner would.
    rmSync(path.dirname(former), { recursive: true });
    expect([historyIn(start()), readdirSync(proper)]).toEqual(["runs and more", ["history", "salt", "traces"]]);
    expect(readdirSync(path.dirname(proper))).toEqual(["tfwalk"]);
  });

  it.each([1, 2, 3, 4])("is whole if step %i and all after it fail, and the next start finishes the move", (nth) => {
    const { former, proper, start } = mac();
    const restore = atStep(
      nth,
      () => {
        throw new Error("cut short");
      },
      { onward: true },
    );
    expect(historyIn(start())).toBe("runs");
    expect(restore()).toBeGreaterThanOrEqual(nth);
    expect([start(), historyIn(proper), historyIn(former)]).toEqual([proper, "runs", "runs"]);
  });

  it.each([1, 2, 3, 4])("is the same for a second process that starts before step %i", (nth) => {
    const { former, proper, start } = mac();
    let second = "";
    atStep(nth, () => {
      second = start();
    });
    expect([start(), second, historyIn(proper), historyIn(former)]).toEqual([proper, proper, "runs", "runs"]);
  });

  it("keeps both if an older tfwalk makes the former place again", () => {
    const { former, proper, start } = mac();
    atStep(4, () => writeFiles(former, { "history/runs.db": "newer" }));
    expect([start(), start(), historyIn(proper), historyIn(former)]).toEqual([proper, proper, "runs", "newer"]);
  });

  it("stays where it is if it cannot be moved, or only to a place that may be temporary", () => {
    const { home, former, start } = mac();
    writeFiles(home, { ".local": "a file" });
    const places = [undefined, scratchDirectory(), `${home}/runner/_temp`];
    expect(places.map((XDG_STATE_HOME) => start({ XDG_STATE_HOME }))).toEqual([former, former, former]);
    expect(lstatSync(former).isDirectory()).toBe(true);
  });

  it("moves to XDG_STATE_HOME, where a program without that variable finds it too", () => {
    const { home, start } = mac();
    expect(start({ XDG_STATE_HOME: `${home}/.state` })).toBe(`${home}/.state/tfwalk`);
    expect(historyIn(start())).toBe("runs");
  });

  it("leaves alone a link of the user's, and everything when a directory is named or this is Linux", () => {
    const linked = mac({ old: false });
    writeFiles(linked.home, { "own/history/runs.db": "runs" });
    mkdirSync(path.dirname(linked.former), { recursive: true });
    symlinkSync("../../own", linked.former);
    expect(historyIn(linked.start())).toBe("runs");

    const { home, proper, start } = mac();
    expect(start({ TFWALK_STATE: `${home}/named` })).toBe(`${home}/named`);
    stateDirectory(undefined, { platform: "linux", env: { HOME: home } });
    expect([existsSync(proper), existsSync(linked.proper)]).toEqual([false, false]);
  });
});
