import { renameSync } from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { spansOf } from "./support/spans.ts";
import { fixture } from "./support/traces.ts";
import { scratchDirectory, tfwalk, writeFiles } from "./support/workspace.ts";

describe("two runs of Terraform 0.13 that began in one second", () => {
  const first = fixture("estate.terraform-0.13");
  const second = first.replace(
    /^(\S+T\d\d:\d\d:\d\d\.\d\d)(\d)/gm,
    (_, most, last) => most + ((Number(last) + 1) % 10),
  );
  const beforePlugins = first.slice(0, first.search(/^\S+T\d\d:/m));
  const storedIn = async (cwd) => JSON.parse((await tfwalk(["runs", "--json"], { cwd })).stdout).runs;

  it.each([["tf.log"], ["-"]])("are two, and each is one when traced again: %s", async (file) => {
    const cwd = scratchDirectory();
    for (const log of [first, second, first, second]) {
      writeFiles(cwd, { "tf.log": log });
      await tfwalk(["trace", file], { cwd, input: file === "-" ? log : undefined });
    }
    expect(await storedIn(cwd)).toHaveLength(2);
  });

  it("are told apart by their files if they start no plugin, by tail as by trace", async () => {
    const cwd = scratchDirectory();
    const idBy = async (...command) =>
      spansOf((await tfwalk([...command, "tf.log", "--out", "-"], { cwd })).stdout)[0].traceId;
    writeFiles(cwd, { "tf.log": beforePlugins, "next.log": beforePlugins });
    const id = await idBy("trace");
    expect(await idBy("tail", "--once", "--state", "one")).toBe(id);
    renameSync(path.join(cwd, "next.log"), path.join(cwd, "tf.log"));
    expect(await idBy("tail", "--once", "--state", "other")).not.toBe(id);
  });
});
