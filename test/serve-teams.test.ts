// What one team's token gets of another team's runs: nothing. One suite for both stores.
import { readFileSync, realpathSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isTeamToken } from "@tfwalk/host/server-access";
import { openHistory } from "@tfwalk/store/history";
import { LivePublisher } from "@tfwalk/store/live/local/publisher";
import { expectedOf, pastIn } from "@tfwalk/store/query";
import { describe, expect, it, onTestFinished } from "vitest";
import { idOf, madeRun, tracedLog } from "../packages/store/test/history/runs.ts";
import { told, tracing } from "../packages/store/test/live/runs.ts";
import { frontApp } from "../services/server/src/http/app.ts";
import { createApp } from "../services/server/src/http/routes.ts";
import { TeamTokens } from "../services/server/src/http/team-tokens.ts";
import { POOLED_ROUTES } from "../services/server/src/routes/index.ts";
import { useBrowser } from "./support/browser.ts";
import { postgresStore, sqliteStore } from "./support/history-stores.ts";
import { describeWith } from "./support/programs.ts";
import { KEEP_ALL, startServe } from "./support/serve.ts";
import { sharedPostgres, soon } from "./support/shared-servers.ts";
import { scratchDirectory, tfwalk, writeFiles } from "./support/workspace.ts";

/** The other team's name begins as the owner's does, and so do the ids of their runs. */
const [OURS, THEIRS] = ["pay/shop", "payroll/desk"];
const [APPLY, PLAN, FAILED, THEIR_PLAN] = ["a1", "a2", "a3", "b1"].map((end) => `abcdef01${end}`.padEnd(32, "0"));
const [JOB, TRACE, FORGOTTEN] = [idOf("job"), idOf("trace"), idOf("forgotten")];
const EVER = "since=36500d";
/** For an answer that says where its period ends. */
const SO_FAR = `${EVER}&to=${new Date().toISOString()}`;
const BEGAN_MS = Date.now() - 3_600_000;
const STEP = { name: "null_resource.new", action: "create", provider: "null", after: [] };

const grantOf = (name, projects) => ({ name, projects, read: true, send: false, attributes: {} });

/** A run of the one job that both teams have a part in. */
function inJob(id, project, more = {}) {
  const run = madeRun(id, {
    id,
    project,
    traceId: TRACE,
    atMs: BEGAN_MS,
    resource: { "terraform.job.id": JOB },
    ...more,
  });
  Object.assign(run.spans[0], { parentSpanId: "1".repeat(16), plan: [STEP] });
  return run;
}

function ourRuns() {
  const resource = { "terraform.project": OURS, team: "ours" };
  const failed = inJob(FAILED, OURS, { result: "failure", atMs: BEGAN_MS + 1000 });
  const script = { ...failed.spans[0], type: "job", name: "our-script.sh", spanId: "1".repeat(16), plan: undefined };
  return [
    ...tracedLog("estate.terraform-1.15", resource).map((batch) => ({ ...batch, runId: APPLY })),
    inJob(PLAN, OURS, { atMs: BEGAN_MS + 2000 }),
    failed,
    { ...failed, runId: "script", spans: [{ ...script, parentSpanId: undefined }] },
    madeRun("forgotten", { project: OURS }),
  ];
}

/** By route: what to ask, and something of the owner's that the owner's answer has. */
const questionsAbout = (live) => ({
  "/api/runs": [
    ["", PLAN],
    ["?brief&result=failure", FAILED],
    ["?project=pay*", PLAN],
    ["?where=team=ours&where=terraform.project=pay/shop", APPLY],
    [`?before=${PLAN}`, FAILED],
  ],
  "/api/runs/:id": [
    [APPLY, OURS],
    ["latest", OURS],
    ["abcdef01", APPLY],
    [TRACE, FAILED],
    [`${JOB}?job`, FAILED],
    [JOB.slice(0, 8), FAILED],
    [live, live],
    [live.slice(0, 8), live],
    [FORGOTTEN, "no run"],
  ],
  "/api/runs/:id/spans": [
    [APPLY, OURS],
    [`${JOB}?job`, OURS],
    [live, OURS],
  ],
  "/api/diff": [
    [`?before=${PLAN}&after=${PLAN}`, "afterMs"],
    [`?baseline=${PLAN}`, "afterMs"],
    ["?baseline", "afterMs"],
  ],
  "/api/baseline": [[`?project=${OURS}&command=plan&beforeMs=${Date.now()}`, PLAN]],
  "/api/trends": [[`?${EVER}`, OURS]],
  "/api/summary": [
    [`?${SO_FAR}`, OURS],
    [`?${SO_FAR}`, FAILED],
    [`?${SO_FAR}&by=team`, '"wallTimePartsMs"'],
  ],
  "/api/estimate": [
    ["", '"basis":"project"'],
    [`?plan=${PLAN}`, OURS],
    [`?project=${OURS}`, OURS],
  ],
  "/api/past-times": [
    [`?project=${OURS}`, "null_resource."],
    ["", "null_resource."],
  ],
  "/api/live": [["", live]],
  "/api/page/now": [
    ["", '"running":1'],
    [`?id=${live}`, live],
  ],
  "/api/page/runs/:id": [
    [APPLY, OURS],
    ["abcdef01", APPLY],
    [`${JOB}?job`, FAILED],
    [live, OURS],
  ],
  "/api/page/diff": [[`?before=${PLAN}&after=${PLAN}`, OURS]],
  "/api/page/totals": [
    [`?${EVER}`, OURS],
    [`?${EVER}`, '"launches"'],
  ],
  "/api/page/trends": [[`?${EVER}`, OURS]],
});

function addressOf(route, asked) {
  const [id, query = ""] = asked.split(/(?=\?)/);
  return route.includes(":id") ? route.replace(":id", id) + query : route + asked;
}

const HOLD_NO_RUN = [
  "/",
  "/api/openapi.json",
  "/page.js",
  "/page.css",
  "/icon.svg",
  "/healthz",
  "/readyz",
  "/proof",
  "/api/page/pulse",
  "/api/token",
];

it("has a question for every route that reads", () => {
  const unused = new Proxy({}, { get: () => () => {} });
  const app = frontApp({ options: {}, log: unused, live: unused }, unused, unused, unused, unused);
  const pooled = createApp(unused);
  for (const addRoutes of POOLED_ROUTES) addRoutes(pooled);
  const routes = [...app.routes, ...pooled.routes].flatMap(({ method, path }) =>
    // Those are the guards, the way to the pool, and where runs are sent.
    path.endsWith("*") || method === "POST" ? [] : path,
  );
  expect([...new Set(routes)].sort()).toEqual([...HOLD_NO_RUN, ...Object.keys(questionsAbout("id"))].sort());
});

it("tells a runner that a token which it creates does not reach its server", async () => {
  const HOME = scratchDirectory();
  const env = { HOME, XDG_STATE_HOME: HOME, TFWALK_STATE: undefined, TFWALK_SERVER: "https://tfwalk.invalid" };
  const create = (name, ...flags) => tfwalk(["token", "create", name, "--projects", "*", "--read", ...flags], { env });
  expect((await create("here")).stderr).toContain("not sent to TFWALK_SERVER");
  expect(await create("there", "--state", path.join(HOME, "tfwalk"))).toMatchObject({ exitCode: 0, stderr: "" });
});

it("says where it made a new history for a token, which a server that starts there later accepts", async () => {
  const cwd = realpathSync(scratchDirectory());
  const state = path.join(cwd, "server");
  const create = (name) => tfwalk(["token", "create", name, "--projects", "*", "--read", "--state", "server"], { cwd });
  const listed = await tfwalk(["token", "list", "--state", "server"], { cwd });
  expect(listed).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(`${state} has no history`) });
  const first = await create("first");
  expect(first.stderr).toContain(`made a new history in ${state}, because there was none`);
  expect(await create("second")).toMatchObject({ exitCode: 0, stderr: "" });

  const server = await startServe(["--state", state], { home: cwd });
  onTestFinished(() => server.kill());
  const answer = await fetch(`${server.url}/api/runs`, { headers: { authorization: `Bearer ${first.stdout.trim()}` } });
  expect(answer.status).toBe(200);
});

async function open(createStore) {
  const state = scratchDirectory();
  const { options, execute } = await createStore(state);
  const history = await openHistory(options);
  onTestFinished(() => history.close());
  const flags = options.database ? ["--database", options.database] : [];
  async function serve(more = [], env = {}) {
    const server = await startServe(["--state", state, ...flags, ...KEEP_ALL, ...more], { home: state, env });
    onTestFinished(() => server.kill());
    return Object.assign(server, { as: (token, route) => server.get(route, { authorization: `Bearer ${token}` }) });
  }
  const token = (...args) => tfwalk(["token", ...args, "--state", state, ...flags], { cwd: state });
  return { state, history, execute, serve, token };
}

function teamsSuite(createStore) {
  it("answers another team on every route as it did before the owner had any run", async () => {
    const { state, history, serve } = await open(createStore);
    const [ours, theirs] = [
      await history.createToken(grantOf("ours", ["pay/*"])),
      await history.createToken(grantOf("theirs", ["payroll/*"])),
    ];
    await history.addSpans([inJob(THEIR_PLAN, THEIRS)]);
    const server = await serve();
    const steps = tracing("examples/estate/apply.log.gz", { resource: { "terraform.project": OURS } });
    const { run } = Array.from({ length: 200 }, () => steps.next().value).at(-1);
    const questions = Object.entries(questionsAbout(run.id)).flatMap(([route, all]) =>
      all.map(([asked, sign]) => ({ address: addressOf(route, asked), sign })),
    );
    async function answer(token, address) {
      const response = await server.as(token, address);
      return `${response.status} ${await response.text()}`;
    }
    const before = new Map();
    for (const { address } of questions) before.set(address, await answer(theirs, address));
    expect([...before.values()].filter((text) => !/^(200|404) /.test(text))).toEqual([]);
    expect(before.get("/api/runs/abcdef01")).toContain(THEIRS);

    await history.addSpans(ourRuns());
    await history.forget([FORGOTTEN]);
    const publisher = new LivePublisher({ state, savedTrace: () => undefined });
    onTestFinished(() => publisher.close());
    await publisher.advanced(run, false, async () => {});
    await soon(() => answer(ours, "/api/live")).toContain(run.id);
    for (const { address, sign } of questions) {
      // At once, since an answer that is under way may be shared.
      const [own, other] = await Promise.all([answer(ours, address), answer(theirs, address)]);
      expect.soft(own, address).toContain(sign);
      expect.soft(own, address).not.toMatch(new RegExp(`${THEIRS}|${THEIR_PLAN}`));
      expect.soft(other, address).toBe(before.get(address));
    }
    expect((await server.json("/api/runs")).jobs).toMatchObject([{ name: "our-script.sh", runs: 3 }]);
  });

  it("shows a wrapped command only to a token that covers all its runs", async () => {
    const { history } = await open(createStore);
    await history.addSpans(ourRuns());
    const namesFor = async (projects) =>
      (await history.scopedTo(projects).commandsOfJobs([JOB])).map(({ name }) => name);
    expect([await namesFor(["pay/*"]), await namesFor(["payroll/*"])]).toEqual([["our-script.sh"], []]);
    await history.addSpans([inJob(THEIR_PLAN, THEIRS)]);
    expect([await namesFor(["pay/*"]), await namesFor(["pay*"])]).toEqual([[], ["our-script.sh"]]);
  });

  it("expects of a run only what all who may read it know", async () => {
    const { history } = await open(createStore);
    await history.addSpans(ourRuns());
    async function hasTimes(project) {
      const { usualMs } = await expectedOf(history, { project });
      const { plan } = await pastIn(async () => history).timeApply({ project }, [STEP]);
      return [Object.keys(usualMs).length > 0, JSON.stringify(plan).includes('"basis"')];
    }
    const [all, none] = [true, false].map((each) => [each, each]);
    expect(await hasTimes(THEIRS)).toEqual(all);
    await history.createToken(grantOf("ours", ["pay/*"]));
    expect([await hasTimes("pay/new"), await hasTimes(OURS), await hasTimes(THEIRS)]).toEqual([all, all, none]);
    await history.createToken(grantOf("platform", ["*"]));
    await history.createToken(grantOf("theirs", ["payroll/*"]));
    expect([await hasTimes("pay/new"), await hasTimes(THEIRS), await hasTimes("*")]).toEqual([all, none, all]);
  });

  it("makes, rotates and revokes a token, on every replica", async () => {
    const { history, serve, token } = await open(createStore);
    await history.addSpans([
      madeRun(1, { project: OURS }),
      madeRun(2, { project: THEIRS }),
      madeRun(3, { project: "" }),
    ]);
    const [own, proxied] = await Promise.all([serve(), serve(["--behind-proxy"])]);
    const statuses = (key) => Promise.all([own, proxied].map(async (each) => (await each.as(key, "/api/runs")).status));
    const create = (name, ...flags) => token("create", name, "--projects", "pay/*", ...flags);

    const { stdout: first } = await create("pay", "--read", "--send", "--attribute", "team=pay");
    expect(first).toMatch(/^tfwalk1_[0-9a-f]{48}$/);
    for (const server of [own, proxied]) {
      const response = await server.as(first, "/api/runs");
      expect([(await response.json()).runs, response.headers.get("tfwalk-session-key")]).toMatchObject([
        [{ project: OURS }],
        null,
      ]);
      expect((await server.json("/api/runs")).runs).toHaveLength(3);
    }

    expect(await create("ci", "--send")).toMatchObject({
      exitCode: 1,
      stdout: "",
      stderr: expect.stringContaining("sent by pay (pay/*),"),
    });
    expect(await statuses((await create("ci", "--send", "--shared")).stdout)).toEqual([403, 403]);
    expect((await create("pay", "--read")).stderr).toContain("--rotate");
    const { stdout: second, stderr: hint } = await create("pay", "--read", "--send", "--rotate");
    expect(hint).toMatch(/tfwalk token revoke pay --older (--state \S+|--database URL)$/);
    expect([await statuses(first), await statuses(second)].flat()).toEqual([200, 200, 200, 200]);
    const { stdout: listed } = await token("list");
    expect(listed).toMatch(/^ci +send .*\npay +read, send +\S+ +pay\/\* +team=pay\npay /m);
    expect(listed + JSON.stringify(await history.listTokens())).not.toContain(first.slice(-16));

    await token("revoke", "pay", "--older");
    await sleep(2000);
    expect([await statuses(first), await statuses(second)].flat()).toEqual([401, 401, 200, 200]);
    expect([(await token("revoke", "pay")).exitCode, (await token("revoke", "pay")).exitCode]).toEqual([0, 1]);
    await soon(() => statuses(second)).toEqual([401, 401]);
  });

  it("lets only one of two that are made at once have the projects", async () => {
    const { history } = await open(createStore);
    const made = ["a", "b"].map((name) => history.createToken({ ...grantOf(name, ["pay/*"]), send: true }));
    expect((await Promise.allSettled(made)).map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
  });

  it("knows the sample of a token of format 1", async () => {
    const { token, row } = JSON.parse(readFileSync(new URL("fixtures/formats/token-1/sample.json", import.meta.url)));
    const { history, execute } = await open(createStore);
    await execute(`insert into tokens (${Object.keys(row)}) values ('${Object.values(row).join("', '")}')`);
    const grant = {
      name: "pay-ci",
      projects: ["pay/*", "shared/dns"],
      read: false,
      send: true,
      attributes: { team: "pay" },
    };
    expect([isTeamToken(token), await new TeamTokens(history.listTokens).grantOf(token)]).toEqual([true, grant]);
  });
}

describe("teams on SQLite", () => {
  teamsSuite(sqliteStore);

  it("hides a wrapped command while another team's run of it is going on", async () => {
    const { state, history, serve } = await open(sqliteStore);
    const begun = inJob(PLAN, OURS);
    begun.spans[0].attributes["terraform.job.command"] = "all.sh";
    await history.addSpans([begun]);
    const [ours, server] = [await history.createToken(grantOf("ours", ["pay/*"])), await serve()];
    const jobsFor = async (token) => (await (await server.as(token, "/api/runs")).json()).jobs;
    function goOnWith(project) {
      const commands = [{ spanId: "1".repeat(16), startUs: BEGAN_MS * 1000 }];
      const live = { version: 1, host: "elsewhere", commands, runs: [told("b1", { project, jobId: JOB })] };
      writeFiles(state, { "live/000000000000.json": JSON.stringify(live) });
    }
    goOnWith("pay/other");
    await soon(() => jobsFor(ours)).toMatchObject([{ name: "all.sh" }]);
    goOnWith(THEIRS);
    await soon(() => jobsFor(ours)).toEqual([]);
    expect(await (await server.as(ours, `/api/runs/${JOB}/spans?job`)).text()).not.toContain(`"name":"all.sh"`);
    expect((await server.json("/api/runs")).jobs).toMatchObject([{ name: "all.sh" }]);
  });

  it("names every sending token that a new one overlaps", async () => {
    const { history } = await open(sqliteStore);
    const create = (name, projects, shared) =>
      history.createToken({ ...grantOf(name, projects), send: true }, { shared });
    await create("all", ["*"], true);
    await create("net", ["dns", "infra/*"], true);
    await create("web", ["web/*"], true);
    await expect(create("pay", ["pay/*", "infra/*"])).rejects.toThrow("sent by all (*), net (infra/*), so");
  });

  it("does not take a team's token for the server's own", async () => {
    const { state, history } = await open(sqliteStore);
    const env = { TFWALK_TOKEN: await history.createToken(grantOf("ours", ["pay/*"])) };
    const { exitCode, stderr } = await tfwalk(["serve", "--port", "0", "--state", state], { env });
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining("is a team's token")]);
  });

  it("names the holder of a lock only to a token that covers it", async () => {
    const { state, history, serve } = await open(sqliteStore);
    const alerts = [{ kind: "state_lock", summary: "No state lock" }];
    const runs = [
      told("1", { project: THEIRS, stateDigest: "one", lock: { status: "waiting" }, alerts }),
      told("2", { project: OURS, stateDigest: "one", lock: { status: "held" } }),
    ];
    const server = await serve();
    const theirs = await history.createToken(grantOf("theirs", ["payroll/*"]));
    writeFiles(state, { "live/000000000000.json": JSON.stringify({ version: 1, host: "elsewhere", runs }) });
    await soon(async () => (await server.json("/api/live")).runs[0]?.alerts[0].summary).toContain(OURS);
    const seen = (await (await server.as(theirs, "/api/live")).json()).runs;
    expect(seen.map(({ lock, alerts }) => ({ lock, alerts }))).toEqual([{ lock: { status: "waiting" }, alerts }]);
  });
});

describeWith(["chromium"], "the page, for a team", () => {
  const browser = useBrowser();

  it("signs in with the team's token, shows only its runs, and is signed out by a revocation", async () => {
    const { history, serve } = await open(sqliteStore);
    await history.addSpans([...ourRuns(), inJob(THEIR_PLAN, THEIRS)]);
    const token = await history.createToken(grantOf("ours", ["pay/*"]));
    const page = await browser.open(`${(await serve()).url}/#/runs`, { expected: /status of 401/ });
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
    await page.locator(`a[href="#/runs/${PLAN}"]`).first().waitFor();
    expect(await page.locator("body").textContent()).not.toContain("payroll");
    await page.locator(`a[href="#/runs/${APPLY}"]`).first().click();
    await page.getByText("null_resource.last").first().waitFor();
    await page.getByRole("link", { name: "Now" }).first().click();
    await page.getByText("Nothing is running").waitFor();
    await history.revokeTokens("ours");
    await page.getByText("That token is wrong").waitFor();
  });
});

describeWith(["postgres"], "teams on PostgreSQL", () => {
  const postgres = sharedPostgres();
  teamsSuite(() => postgresStore(postgres));
});
