import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, closeSync, existsSync, mkdirSync, openSync, writeFileSync, writeSync } from "node:fs";
import path from "node:path";
import { Cursor } from "@tfwalk/tailer/cursor";
import { describe, expect, it } from "vitest";
import { scratchDirectory } from "../../../test/support/workspace.ts";
import { removeAbandonedSpools } from "../src/spool/abandoned.ts";
import { LogSpace } from "../src/spool/log-space.ts";
import { Spool } from "../src/spool/spool.ts";

function canPunchHoles(file) {
  appendFileSync(file, "x");
  try {
    execFileSync("fallocate", ["--punch-hole", "--length", "4096", file], { stdio: "ignore" });
    return true;
  } catch {
    return false;
  }
}

describe("the spool", () => {
  it("gives back the space of what was read, and loses nothing that was not", async ({ skip }) => {
    const file = path.join(scratchDirectory(), "log");
    skip(!canPunchHoles(`${file}.probe`), "this file system cannot punch holes");
    appendFileSync(file, Buffer.alloc(32 << 20, "x"));
    const [cursor, space] = [Cursor.at(file, 0), new LogSpace(file)];
    while (cursor.next().length > 0);
    appendFileSync(file, "later");
    expect(await space.releaseTo(cursor.offset, { urgent: true })).toBe(true);
    expect(space.heldBytes).toBeLessThan(1 << 20);
    expect(cursor.next().toString()).toBe("later");
    for (const open of [cursor, space]) open.close();
  });

  it.runIf(process.platform === "linux")("can be sealed against a writer that holds it open", async () => {
    const file = path.join(scratchDirectory(), "log");
    const writer = openSync(file, "a");
    writeSync(writer, "secret");
    const space = new LogSpace(file);
    expect(await space.seal()).toBe(true);
    expect(() => writeSync(writer, "more")).toThrow("EFBIG");
    expect(space.heldBytes).toBe(0);
    space.close();
    closeSync(writer);
  });

  it("that says nothing of its owner is removed once it has lain idle", async () => {
    const temporary = scratchDirectory();
    const live = Spool.createIn(temporary).directory;
    const dead = path.join(temporary, `tfwalk-spool-${spawnSync("true").pid}-abcdef`);
    mkdirSync(dead);
    await removeAbandonedSpools(Date.now(), [temporary]);
    expect(existsSync(dead)).toBe(true);
    await removeAbandonedSpools(Date.now() + 7 * 3_600_000, [temporary]);
    expect([existsSync(live), existsSync(dead)]).toEqual([true, false]);
  });

  it.runIf(process.platform === "linux").each([
    ["is removed when its pid has gone to another process", { socket: undefined, startTick: 1 }, false],
    ["stays while its process lives, if it has no socket", { socket: undefined }, true],
    ["stays while its socket answers, whatever its pid", { pid: spawnSync("true").pid, pidNamespace: "other" }, true],
    ["stays if it is of another machine", { boot: "other", host: "other", startTick: 1 }, true],
  ])("%s", async (_, differences, stays) => {
    const temporary = scratchDirectory();
    const { directory, shims } = Spool.createIn(temporary);
    writeFileSync(shims.pathOf(".claim"), JSON.stringify({ ...shims.claim, ...differences }));
    await removeAbandonedSpools(Date.now(), [temporary]);
    expect(existsSync(directory)).toBe(stays);
  });
});
