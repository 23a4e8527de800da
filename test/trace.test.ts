import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { describeWith } from "./support/programs.ts";
import { runsOf, spansOf } from "./support/spans.ts";
import { begin, failed, opening, plugin, log as rowsInOrder, walk } from "./support/traces.ts";
import { repositoryRoot, scratchDirectory, tfwalk, writeFiles } from "./support/workspace.ts";
import { onTerminal, readIn } from "./support/wrapping.ts";

const packed = readFileSync(path.join(repositoryRoot, "examples/estate/apply.log.gz"));
const log = gunzipSync(packed);

function directoryWith(files) {
  const directory = scratchDirectory();
  writeFiles(directory, files);
  return directory;
}

const trace = (cwd, args, options) => tfwalk(["trace", ...args], { cwd, maxBuffer: 1 << 30, ...options });
const outline = (stdout) => spansOf(stdout).map(({ name, startMs, endMs }) => [name, startMs, endMs]);

describe("tfwalk trace", () => {
  it("reads plain text, gzip under any name, and standard input alike", async () => {
    const halves = Buffer.concat([gzipSync(log.subarray(0, 99_999)), gzipSync(log.subarray(99_999))]);
    const cwd = directoryWith({ "a.log": log, "packed.log": packed, "halves.gz": halves });
    const plain = await trace(cwd, ["a.log", "--out", "-"]);
    expect(runsOf(spansOf(plain.stdout))).toMatchObject([{ name: "terraform apply" }]);
    expect(plain.stderr).toMatch(
      /apply: success, .*slowest +time_sleep.database 14s.*provider init +aws .*throttled.*alert/s,
    );
    for (const [file, input] of [["packed.log"], ["halves.gz"], ["-", log], ["-", packed]]) {
      expect(outline((await trace(cwd, [file, "--out", "-"], { input })).stdout)).toEqual(outline(plain.stdout));
    }
  });

  it("gives the same ids for the same file however it is named, and others for a copy", async () => {
    const cwd = directoryWith({ "a.log": log, "b.log": log });
    const traced = async (...files) => (await trace(cwd, [...files, "--out", "-"])).stdout;
    expect(await traced(path.join(cwd, "a.log"))).toBe(await traced("./a.log"));
    expect(new Set(runsOf(spansOf(await traced("a.log", "b.log"))).map((run) => run.traceId)).size).toBe(2);
  });

  it("gives the same spans, and the same refusal, for a file that is large enough to set V8's flags", async () => {
    const cwd = directoryWith({ "long.log": Buffer.concat(Array(60).fill(log)), "prose.txt": "no log\n".repeat(5e6) });
    const [named, piped] = [
      await trace(cwd, ["long.log", "--out", "-"]),
      await trace(cwd, ["-", "--out", "-"], { inputFile: path.join(cwd, "long.log") }),
    ];
    expect(runsOf(spansOf(named.stdout))).toHaveLength(60);
    expect(outline(named.stdout)).toEqual(outline(piped.stdout));
    const { exitCode, stderr } = await trace(cwd, ["prose.txt"]);
    expect([exitCode, stderr]).toEqual([
      1,
      expect.stringMatching(/^tfwalk: cannot read prose.txt: it is not a Terraform log\. To record.*$/),
    ]);
  });

  it("applies --strict to a saved trace, with the hashes that its log would get", async () => {
    const address = 'x_a.one["public"]';
    const text = rowsInOrder(opening(), walk(0), begin(1, address), failed(2, address, "access denied"));
    const cwd = directoryWith({ "a.log": text + rowsInOrder([plugin(3, "x", "panic: out of memory")]) });
    await trace(cwd, ["a.log", "--out", "saved.jsonl"]);
    expect(readIn(cwd, "saved.jsonl")).toMatch(/access denied.*out of memory/s);
    const strictly = async (file) => (await trace(cwd, [file, "--strict", "--out", "-"])).stdout;
    expect(await strictly("saved.jsonl")).not.toMatch(/public|denied|memory/);
    expect(outline(await strictly("saved.jsonl"))).toEqual(outline(await strictly("a.log")));
  });

  it("passes a saved trace on unchanged", async () => {
    const cwd = directoryWith({ "a.log": log });
    const first = await trace(cwd, ["a.log", "--out", "saved.jsonl"]);
    const second = await trace(cwd, ["saved.jsonl", "--out", "again.jsonl"]);
    expect(spansOf(readIn(cwd, "again.jsonl"))).toEqual(spansOf(readIn(cwd, "saved.jsonl")));
    expect(second.stderr).toBe(first.stderr);
  });

  it("traces what there is of a gzip file that was cut off", async () => {
    const cwd = directoryWith({ "cut.gz": packed.subarray(0, packed.length * 0.8) });
    const { exitCode, stderr } = await trace(cwd, ["cut.gz"]);
    expect([exitCode, stderr]).toEqual([0, expect.stringMatching(/gzip data is cut off.*apply: incomplete/s)]);
  });

  it("closes the run that it had begun when a gzip file turns out damaged", async () => {
    const cwd = directoryWith({
      "bad.gz": Buffer.concat([gzipSync(log.subarray(0, 1_400_000)), Buffer.from(packed).fill(0xff, 20, 200)]),
    });
    const { exitCode, stdout, stderr } = await trace(cwd, ["bad.gz", "--out", "-"]);
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining("gzip data is damaged")]);
    expect(runsOf(spansOf(stdout))).toMatchObject([{ attributes: { "terraform.result": "incomplete" } }]);
  });

  it("takes --timezone for a log that names no zone", async () => {
    const cwd = directoryWith({
      "old.log":
        "2016/01/27 16:26:50 [INFO] Terraform version: 0.6.9\n2016/01/27 16:26:51 [DEBUG] Starting graph walk: walkPlan\n",
    });
    expect((await trace(cwd, ["old.log", "old.log"])).stderr.match(/note .*--timezone/g)).toHaveLength(1);
    const { stdout, stderr } = await trace(cwd, ["old.log", "--out", "-"], { env: { TFWALK_TIMEZONE: "Asia/Tokyo" } });
    expect(runsOf(spansOf(stdout))[0].startMs).toBe(Date.parse("2016-01-27T07:26:50Z"));
    expect(stderr).not.toContain("--timezone");
  });

  const bomb = (fill) => Buffer.concat(Array(500).fill(gzipSync(Buffer.alloc(8 << 20, fill))));
  const damaged = Buffer.from(packed).fill(0xff, 20, 200);
  it.each([
    ["missing", undefined, /no such file or directory\. To record a log: TF_LOG=trace/],
    ["empty", () => "", /it is empty\. To record/],
    ["prose", () => "Plan: 1 to add, 0 to change, 0 to destroy.\n", /not a Terraform log\. To record/],
    ["binary", () => readFileSync(process.execPath).subarray(0, 1 << 20), /binary.*To record/],
    ["damaged", () => damaged, /gzip data is damaged/],
    ["4 GB of newlines", () => bomb("\n"), /gzip bomb/],
    ["4 GB of one line", () => bomb("x"), /gzip bomb|line/],
    ["4 GB of zeros", () => bomb(0), /gzip bomb|binary/],
  ])("refuses a file that is %s in one line, and leaves --out alone", async (_, content, message) => {
    const cwd = directoryWith({ "out.jsonl": "earlier" });
    if (content) writeFileSync(path.join(cwd, "input"), content());
    const env = { NODE_OPTIONS: "--max-old-space-size=256" };
    const { exitCode, stdout, stderr } = await trace(cwd, ["input", "--out", "out.jsonl"], { env });
    expect([exitCode, stdout, stderr.split("\n")]).toEqual([1, "", [expect.stringMatching(message)]]);
    expect(stderr).toMatch(/^tfwalk: cannot read input: /);
    expect(readIn(cwd, "out.jsonl")).toBe("earlier");
  });

  it("goes on past a file that it cannot read, and then fails", async () => {
    const { exitCode, stderr } = await trace(directoryWith({ "a.log": log }), [".", "a.log"]);
    expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/it is a directory.*apply: success/s)]);
  });

  it.each([
    [["--out", "./a.log"], 1, /would overwrite/],
    [["--out", "no/such/file"], 1, /cannot write no\/such\/file: no such file/],
    [["--timezone", "Mars/Olympus"], 2, /Mars\/Olympus/],
    [["--detail", "some"], 2, /auto, full/],
    [["--otlp", "localhost:4318"], 2, /http or https URL/],
    [["--trace-url", "http://jaeger.example/"], 2, /\{traceId\}/],
  ])("with %j exits with %i", async (flags, code, message) => {
    const cwd = directoryWith({ "a.log": log });
    const { exitCode, stderr } = await trace(cwd, ["a.log", ...flags]);
    expect([exitCode, stderr]).toEqual([code, expect.stringMatching(message)]);
    expect(readFileSync(path.join(cwd, "a.log")).equals(log)).toBe(true);
  });

  it("takes an empty or false variable as unset", async () => {
    const env = { TFWALK_QUIET: "false", TFWALK_DETAIL: "", TFWALK_OTLP: "" };
    expect((await trace(directoryWith({ "a.log": log }), ["a.log"], { env })).stderr).toContain("apply: success");
  });
});

describeWith(["script"], "tfwalk trace on a terminal", () => {
  it("shows progress while reading takes time, and erases it", async () => {
    const cwd = directoryWith({ "a.log": log });
    const slowly = "(head -c 900000 a.log; sleep 0.5; tail -c +900001 a.log) |";
    const { stdout } = await onTerminal(cwd, ["trace", "-"], {}, slowly);
    expect(stdout).toMatch(/tfwalk: read [\d.]+ [kM]B: standard input/);
    expect(stdout).toContain("\r\x1b[Ktfwalk: terraform apply: success");
  });
});
