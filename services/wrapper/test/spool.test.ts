import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, existsSync, mkdirSync, statSync } from "node:fs";
import path from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import { scratchDirectory } from "../../../test/support/workspace.ts";
import { LogTail } from "../src/log-tail.ts";
import { removeAbandonedSpools, SHARED, Spool } from "../src/spool.ts";

afterEach(() => vi.unstubAllEnvs());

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
    vi.stubEnv("TMPDIR", scratchDirectory());
    const spool = Spool.create();
    skip(!canPunchHoles(spool.logFile("probe")), "this file system cannot punch holes");
    const file = spool.logFile(SHARED);
    appendFileSync(file, Buffer.alloc(33 << 20, "x"));
    const tail = new LogTail(file);
    while (tail.read());
    appendFileSync(file, "later");
    tail.release();
    await expect.poll(() => statSync(file).blocks * 512, { timeout: 20_000 }).toBeLessThan(4 << 20);
    expect(tail.read().toString()).toBe("later");
    tail.close();
  });

  it("of a killed tfwalk is removed once it has lain idle", () => {
    const temporary = scratchDirectory();
    vi.stubEnv("TMPDIR", temporary);
    const live = Spool.create().directory;
    const dead = path.join(temporary, `tfwalk-spool-${spawnSync("true").pid}-abcdef`);
    mkdirSync(dead);
    removeAbandonedSpools();
    expect(existsSync(dead)).toBe(true);
    removeAbandonedSpools(Date.now() + 7 * 3_600_000);
    expect([existsSync(live), existsSync(dead)]).toEqual([true, false]);
  });
});
