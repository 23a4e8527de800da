import { appendFileSync } from "node:fs";
import { expect, it, onTestFinished } from "vitest";
import { tinyLog } from "../../../test/support/tiny-log.ts";
import { scratchDirectory } from "../../../test/support/workspace.ts";
import { describeStart } from "../src/describe-start.ts";
import { followSpool } from "../src/follow-spool.ts";
import { SHARED, Spool } from "../src/spool/spool.ts";

it("waits for the Terraform of an interrupted script, even if its shim has not yet told of it", async () => {
  const directory = scratchDirectory();
  const spool = Spool.createIn(directory);
  onTestFinished(() => spool.remove());
  spool.createLog(SHARED, undefined);
  expect(spool.isEmpty).toBe(true);
  spool.createLog("late", undefined);
  expect(spool.isEmpty).toBe(false);

  const start = describeStart(["apply"], {}, directory);
  const exit = { signal: "SIGTERM", interrupted: true, atMs: Date.now() };
  let polls = 0;
  function onPromptClear() {
    // By the third, the script's end has long been seen.
    if (++polls !== 3) return;
    appendFileSync(spool.file("late", "log"), tinyLog().whole("a"));
    spool.put("late", "start", { ...start, pid: process.pid });
    spool.put("late", "exit", { ...exit, signal: undefined, code: 1 });
  }
  const tracing = {
    destination: { send: async () => {} },
    readerOptions: {},
    contextOf: async () => ({ resource: {} }),
    onPromptClear,
    warn: () => {},
  };
  expect(await followSpool(spool, { start, isTerraform: false, exit: Promise.resolve(exit) }, tracing)).toBe(1);
});
