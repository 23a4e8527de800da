// History is the store, and `traces/` holds only what it or the backend has not taken.
import { readdirSync, readFileSync, rmSync, utimesSync } from "node:fs";
import path from "node:path";
import { historyFile } from "@tfwalk/store/history/record";
import { split } from "shlex";
import { expect, it, onTestFinished } from "vitest";
import { startFakeBackend } from "./support/fake-backend.ts";
import { connectSqlite } from "./support/history-stores.ts";
import { OWN_LOGS } from "./support/log-files.ts";
import { spansOf } from "./support/spans.ts";
import { tinyLog } from "./support/tiny-log.ts";
import { scratchDirectory, tfwalk, writeFiles } from "./support/workspace.ts";

const HOUR_MS = 3_600_000;

function machine() {
  const cwd = scratchDirectory();
  const state = path.join(cwd, "state");
  const logAt = (hours) => tinyLog(Date.now() + hours * HOUR_MS).whole("a");
  writeFiles(cwd, { "tokyo.log": logAt(9), "a.log": logAt(-1), "b.log": logAt(-2) });
  const run = (args, env = {}) => tfwalk(args, { cwd, env: { TFWALK_STATE: state, ...env } });
  async function json(...args) {
    const { stdout, stderr, exitCode } = await run([...args, "--json"]);
    if (exitCode !== 0) throw new Error(stderr);
    return JSON.parse(stdout);
  }
  const projects = async (...args) => (await json(...args)).runs.map(({ project }) => project);
  const spool = () => readdirSync(path.join(state, "traces")).map((name) => path.join(state, "traces", name));
  return { state, run, json, projects, spool };
}

async function refusingBackend() {
  const answer = { status: 400 };
  return { answer, ...(await startFakeBackend(() => answer.status)) };
}

it("takes the run that was recorded last as the latest, and keeps it in history alone", async () => {
  const { state, run, json, projects, spool } = machine();
  await run(["trace", "tokyo.log", "--project", "tokyo"]);
  expect((await run(["trace", "a.log", "--project", "here"])).stderr).toContain("saved in the history");
  expect([await projects("report"), await projects("report", "latest"), spool()]).toEqual([["here"], ["here"], []]);
  expect((await json("diff", "--baseline")).runs[0].baseline.project).toBe("here");

  await run(["trace", "tokyo.log", "b.log", "--project", "both"]);
  const bare = await json("report");
  expect([bare.runs.map(({ project }) => project), await json("report", "latest")]).toEqual([["both", "both"], bare]);
  rmSync(path.join(state, "history"), { recursive: true });
  expect(await projects("runs")).toEqual([]);
});

it("explains a run that history could not take, gives no verdict on an older one, and stores it in its place", async () => {
  const { state, run, projects, spool } = machine();
  await run(["trace", "tokyo.log", "--project", "first"]);
  const holder = connectSqlite(historyFile(state));
  onTestFinished(() => void holder.close());
  holder.exec(
    "create trigger refuse before insert on runs when new.project = 'second' begin select raise(fail, 'no'); end",
  );
  expect((await run(["trace", "a.log", "--project", "second"])).stderr).toContain(`saved as ${spool()}`);
  expect([await projects("report"), await projects("report", "latest")]).toEqual([["second"], ["second"]]);
  expect(await run(["diff", "--baseline", "--threshold", "20%"])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/^Not judged: the latest run is not in the history yet/),
  });

  await run(["trace", "b.log", "--project", "third"]);
  holder.exec("drop trigger refuse");
  expect([await projects("report"), await projects("runs"), spool()]).toEqual([
    ["third"],
    ["first", "second", "third"],
    [],
  ]);
});

it("explains the latest job where there can be no history", async () => {
  const { state, run, projects } = machine();
  writeFiles(state, { history: "This is no directory." });
  for (const [log, job] of Object.entries({ tokyo: "6", b: "7", a: "7" }))
    await run(["trace", `${log}.log`, "--project", log], { GITLAB_CI: "true", CI_JOB_ID: job });
  expect([await projects("report"), await projects("report", "--job")]).toEqual([["a"], ["b", "a"]]);
});

it("keeps what the backend lacks until it is sent, by its file or its id, and never brings a run back", async () => {
  const { state, run, json, projects, spool } = machine();
  const { answer, url, env, accepted } = await refusingBackend();
  const { stderr } = await run(["trace", "a.log", "--otlp", url], env);
  await run(["trace", "b.log", "--otlp", url], env);
  await run(["trace", "tokyo.log", "--otlp", url], env);
  const [tokyo, , b] = (await json("runs")).runs;
  expect((await run(["trace", b.id.slice(0, 8), "--otlp", url], env)).stderr).toContain(`tfwalk trace ${b.id} --otlp`);
  expect(spool()).toHaveLength(3);

  answer.status = 200;
  expect((await run(split(stderr.match(/later: tfwalk (.*)/)[1]), env)).exitCode).toBe(0);
  const count = accepted.length;
  expect((await run(["trace", b.id, "--otlp", url], env)).exitCode).toBe(0);
  expect([count > 0, accepted.length, (await json("report")).runs[0].id]).toEqual([true, 2 * count, tokyo.id]);
  expect(spool().map((file) => readFileSync(file, "utf8"))).toEqual([expect.stringContaining(tokyo.id)]);
  rmSync(path.join(state, "history"), { recursive: true });
  expect([await projects("runs"), spool().length]).toEqual([[], 1]);
});

it("applies --keep-spans to an unsent trace and to a store that was set aside", async () => {
  const { state, run, spool } = machine();
  const { url, env } = await refusingBackend();
  const aside = "history/damaged-20260101T000000000Z.db";
  await run(["trace", "a.log", "--otlp", url], env);
  writeFiles(state, { [aside]: "" });
  const then = new Date(Date.now() - 3 * HOUR_MS);
  for (const file of [...spool(), path.join(state, aside)]) utimesSync(file, then, then);
  const copies = () => [
    ...spool(),
    ...readdirSync(path.join(state, "history")).filter((name) => /^damaged/.test(name)),
  ];
  await run(["trace", "b.log", "--keep-spans", "4h"]);
  expect(copies()).toHaveLength(2);
  await run(["trace", "b.log", "--keep-spans", "2h"]);
  expect(copies()).toEqual([]);
});

it("writes a stored run as its log gave it, also under --strict", async () => {
  const { run, json } = machine();
  const log = path.join(OWN_LOGS, "failure.terraform-1.15.log.gz");
  const written = async (...args) => spansOf((await run(["trace", ...args, "--out", "-"])).stdout);
  const ofLog = await written(log);
  const [{ id }] = (await json("runs")).runs;
  expect([ofLog.length > 0, await written(id.slice(0, 8)), await written("latest")]).toEqual([true, ofLog, ofLog]);
  const messages = (spans) => spans.map(({ status }) => status.message).join();
  expect(messages(ofLog)).not.toContain("text withheld");
  expect(messages(await written(id, "--strict"))).toContain("text withheld");
  expect((await run(["report", "--strict", "--all"])).stdout).toContain("text withheld");
  expect(await run(["trace", "0123456789"])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("no stored run"),
  });
});
