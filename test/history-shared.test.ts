// A state directory that several machines share.
import { once } from "node:events";
import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import path from "node:path";
import { range } from "d3-array";
import { execa } from "execa";
import Database from "libsql";
import { expect, it, onTestFinished } from "vitest";
import { copyOfStore } from "./support/history-stores.ts";
import { itWith, program } from "./support/programs.ts";
import { startServe } from "./support/serve.ts";
import { until } from "./support/server-process.ts";
import { describeOnSharedMounts, sharedMounts } from "./support/shared-mounts.ts";
import { tinyLog } from "./support/tiny-log.ts";
import { repositoryRoot, tfwalk, writeFiles } from "./support/workspace.ts";
import { configuration, QUICK_APPLY } from "./support/wrapping.ts";

async function machines() {
  const mounts = await sharedMounts();
  const cwd = mounts.root;
  let logs = 0;
  /** Records this many new runs, and gives what was printed. */
  async function record(state, project, runs = 1) {
    const file = `${logs++}.log`;
    const startMs = Date.now() - runs * 50;
    writeFiles(cwd, {
      [file]: range(runs)
        .map((at) => tinyLog(startMs + at * 50).whole("a"))
        .join(""),
    });
    return (await tfwalk(["trace", "--quiet", "--state", state, "--project", project, file], { cwd })).stderr;
  }
  async function projectsIn(state) {
    const { stdout, stderr } = await tfwalk(["runs", "--json", "--limit", "1000", "--state", state], { cwd });
    expect(stderr).toBe("");
    return JSON.parse(stdout)
      .runs.map(({ project }) => project)
      .sort();
  }
  return { ...mounts, all: [mounts.one, mounts.other, mounts.server], record, projectsIn };
}

/** `elsewhere` gives it another host name, so that nothing here can tell whether it is alive. */
async function holder(state, { elsewhere = false } = {}) {
  const rename =
    'data:text/javascript,import os from "node:os"; import { syncBuiltinESMExports as sync } from "node:module"; os.hostname = () => "elsewhere"; sync()';
  const args = [
    ...(elsewhere ? ["--import", rename] : []),
    "--import",
    "tsx",
    "test/support/record-and-pause.ts",
    state,
  ];
  const child = execa(process.execPath, args, { cwd: repositoryRoot, reject: false });
  async function kill() {
    child.kill("SIGKILL");
    await child;
  }
  onTestFinished(kill);
  await Promise.race([once(child.stdout, "data"), child.then(({ stderr }) => Promise.reject(new Error(stderr)))]);
  async function goOn() {
    child.kill("SIGCONT");
    return (await child).stderr;
  }
  return { kill, goOn };
}

describeOnSharedMounts("history on a shared directory", () => {
  it("reads what the last release left in its log, through a mount that can only be read", async () => {
    const { server, one } = await sharedMounts(["-r"]);
    const sample = path.join(repositoryRoot, "test/fixtures/formats/2641ad5-state/state.tar.gz");
    await execa("tar", ["--touch", "-xzf", sample], { cwd: server });
    const writer = new Database(path.join(server, "state/history/runs.db"));
    onTestFinished(() => void writer.close());
    writer.exec("update runs set project = 'logged'");
    const { stdout, stderr } = await tfwalk([
      "runs",
      "--json",
      "--project",
      "logged",
      "--state",
      path.join(one, "state"),
    ]);
    expect(JSON.parse(stdout || "{}").runs, stderr).toHaveLength(4);
  });

  it("has every run that was recorded at once, through either mount and on the server, beside serve", async () => {
    const { root, all, one, server, record, projectsIn } = await machines();
    const serve = await startServe(["--state", one], { home: root });
    onTestFinished(() => serve.kill().then(() => {}));
    const said = await Promise.all(
      [...all, ...all].map(
        async (state, at) => (await record(state, `p${at}`, 20)) + (await record(state, `p${at}`, 5)),
      ),
    );
    expect(said.join("")).toBe("");
    const expected = range(6).flatMap((at) => Array(25).fill(`p${at}`));
    expect((await serve.json("/api/runs?limit=1000")).runs).toHaveLength(150);
    await serve.stop();
    expect(copyOfStore(server)).toEqual({ integrity: "ok", runs: 150 });
    for (const state of all) expect(await projectsIn(state)).toEqual(expected);
    expect(readdirSync(path.join(server, "history"))).toEqual(["runs.db"]);
  });

  it("is shared where only STATE/history is, as a link", async () => {
    const { root, all, record, projectsIn } = await machines();
    const states = all.map((mount, at) => {
      const state = path.join(root, `state-${at}`);
      mkdirSync(state);
      symlinkSync(mount, path.join(state, "history"));
      return state;
    });
    expect(await Promise.all(states.map((state) => record(state, "p", 30)))).toEqual(["", "", ""]);
    for (const state of states) expect(await projectsIn(state)).toHaveLength(90);
  });

  it.each([
    ["one", "this machine"],
    ["server", "this machine"],
    ["one", "another machine"],
  ])("goes on after a writer on %s, of %s, was killed in a transaction", async (mount, machine) => {
    const shared = await machines();
    await (await holder(shared[mount], { elsewhere: machine !== "this machine" })).kill();
    expect(await shared.record(shared.other, "after")).toBe("");
    for (const state of shared.all) expect(await shared.projectsIn(state)).toEqual(["after", "before"]);
    expect(copyOfStore(shared.server)).toEqual({ integrity: "ok", runs: 2 });
    expect(readdirSync(path.join(shared.server, "history"))).toEqual(["runs.db"]);
  });

  it.each(["one", "other", "server"])(
    "loses nothing when a writer on %s wakes up after its lease has expired",
    async (mount) => {
      const shared = await machines();
      const paused = await holder(shared[mount], { elsewhere: true });
      expect(await shared.record(shared.other, "after", 40)).toBe("");
      expect(await paused.goOn()).toBe("");
      const expected = [...Array(40).fill("after"), "before", "during"];
      for (const state of shared.all) expect(await shared.projectsIn(state)).toEqual(expected);
      expect(copyOfStore(shared.server)).toEqual({ integrity: "ok", runs: 42 });
    },
  );

  itWith(["terraform"], "does not hold Terraform for another mount, and stores the run once that is done", async () => {
    const { one, other, server } = await machines();
    const held = await holder(one);
    const args = ["run", "--state", other, "--", program("terraform"), "plan"];
    const { exitCode, stderr } = await tfwalk(args, { cwd: configuration(QUICK_APPLY) });
    expect([exitCode, stderr]).toEqual([0, expect.stringMatching(/warning: cannot record.*locked/)]);
    expect(await held.goOn()).toBe("");
    const atRest = () => readdirSync(path.join(server, "history")).length === 1;
    await until("the run to be stored with no further command", () => atRest() && copyOfStore(server).runs === 3);
  });
});
