import { createHash } from "node:crypto";
import { encodeAbandon, encodeExpected } from "@tfwalk/stream";
import { afterEach, describe, expect, it, vi } from "vitest";
import { describeWith } from "../../../test/support/programs.ts";
import { changed, grantOf, jobLine, sentRun } from "../../../test/support/records.ts";
import { sharedPostgres } from "../../../test/support/shared-servers.ts";
import { admitRequests } from "../src/intake/admit-requests.ts";
import { LIMITS } from "../src/intake/limits.ts";
import { bodyOf, openStages } from "./sent-to.ts";

const [pay, net] = [grantOf("pay"), grantOf("net")];
const ANOTHER = [expect.stringContaining("another sender")];
const TRACE = "7".repeat(32);
const IN_JOB = { resource: { "terraform.job.id": "build-1" }, traceparent: `00-${TRACE}-${"1".repeat(16)}-01` };
const JOB_END = { result: "success", pauses: [] };
const DAY_MS = 86_400_000;

const withEvent = (line, event) => changed(line, { events: [event, ...JSON.parse(line).events.slice(1)] });
const later = (ms) => vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + ms });
afterEach(() => vi.useRealTimers());

describe("a sent run's project", () => {
  it.each([
    ["net/dns", "The project net/dns is not allowed: the token pay sends only pay/*"],
    ["payroll", "payroll is not allowed"],
    [undefined, "It has no project"],
  ])("is refused as %s, and costs no other run its place", async (project, reason) => {
    const { send, stored } = await openStages();
    const { reasons } = await send(pay, [...sentRun("a", project).lines, ...sentRun("b", "pay/api").lines]);
    expect(reasons).toEqual([expect.stringContaining(reason)]);
    expect(await stored()).toMatchObject([{ project: "pay/api" }]);
  });

  it.each([
    [["shop"], "shop"],
    [["shop/*"], "shop/dns"],
  ])("takes a unit under %j only if all below is the token's", async (projects, project) => {
    const { send, stored } = await openStages();
    const { start, rest } = sentRun("a", "shop", { projectAddsUnit: true });
    const [{ t, line }] = JSON.parse(rest[0]).events;
    await send(grantOf("shop", projects), start);
    await send(grantOf("shop", projects), [
      withEvent(rest[0], { kind: "unit", name: "dns", t, line }),
      ...rest.slice(1),
    ]);
    expect(await stored()).toMatchObject([{ project, unit: "dns" }]);
  });

  it("is not changed by a later context, nor left out by way of a job", async () => {
    const { send, stored } = await openStages();
    const [run, other] = [sentRun("a", "pay/api"), sentRun("b", "pay/api")];
    const context = { resource: { "terraform.project": "net/dns" } };
    await send(pay, [...run.start, ...run.rest.map((line) => changed(line, { context }))]);
    expect((await send(pay, [jobLine(other.id, "net/dns")])).reasons).toEqual([]);
    expect((await send(pay, other.lines)).reasons).toEqual(["A run and a job cannot have one id."]);
    expect(await stored()).toMatchObject([{ id: run.id, project: "pay/api" }]);
  });

  it("has the token's attributes, however the runner spells or crowds them", async () => {
    const { send, stored } = await openStages();
    const crowd = Object.fromEntries(Array.from({ length: 124 }, (_, at) => [`a${at}`, "x"]));
    const resource = { ...crowd, "team.name": "net", team_name: "net", "host.name": "forged" };
    const attributes = { "team.name": "pay", "host.name": "pool", tier: "1", zone: "eu" };
    const { values } = await send(grantOf("pay", ["pay/*"], attributes), sentRun("a", "pay/api", { resource }).lines);
    const { context } = JSON.parse(values[0]);
    expect(context).toMatchObject({ resource: attributes, overridden: ["host.name"] });
    expect(context.resource).not.toHaveProperty("team_name");
    expect(await stored({ where: Object.entries(attributes) })).toHaveLength(1);
  });
});

function ownership(open) {
  it.each(["open", "stored"])("keeps every other token out of a run that is %s", async (state) => {
    const { history, send, stored } = await open();
    await history.createToken(pay);
    const [run, copy] = [sentRun("a", "pay/api"), sentRun("a", "net/dns")];
    await send(pay, state === "open" ? run.start : run.lines);
    for (const lines of [copy.lines, copy.rest, [jobLine(run.id, "net/dns", {}, JOB_END)]])
      expect(await send(net, lines)).toMatchObject({ values: [], reasons: ANOTHER });
    // One that shares the project has nothing to add to a run that has ended.
    const shared = await send(grantOf("ci", ["pay/*"]), run.lines);
    expect(shared).toMatchObject({ values: [], reasons: state === "open" ? ANOTHER : [] });
    expect((await send(pay, run.lines)).reasons).toEqual([]);
    expect(await stored()).toMatchObject([{ id: run.id, project: "pay/api" }]);
  });

  it("keeps tokens out of a run that came through Kafka, at every point of its life", async () => {
    const { send, parse, liveRuns, history, stored } = await open();
    const [run, copy] = [sentRun("a", "pay/api"), sentRun("a", "net/dns")];
    await parse(run.start);
    liveRuns.push({ id: run.id, traceId: run.id, project: "pay/api" });
    for (const [grant, { lines }] of [
      [net, copy],
      [pay, run],
    ])
      expect((await send(grant, lines)).reasons).toEqual(ANOTHER);
    liveRuns.pop();

    const unseen = sentRun("b", "pay/api");
    await parse(unseen.start);
    const { deadLetters, outputs } = await send(net, sentRun("b", "net/dns").lines);
    expect([outputs, new Set(deadLetters.map(({ reason }) => reason))]).toEqual([[], new Set(["id_in_use"])]);

    const { outputs: all } = await parse([...run.rest, ...unseen.rest]);
    for (const { lines } of [copy, sentRun("b", "net/dns")]) expect((await send(net, lines)).reasons).toEqual(ANOTHER);
    expect((await stored()).map(({ project }) => project)).toEqual(["pay/api", "pay/api"]);

    const arriving = sentRun("c", "net/dns");
    const spans = all.flatMap(({ batch }) => batch.spans).filter(({ type }) => type === "vertex");
    await history.addSpans([{ runId: arriving.id, resource: {}, spans }]);
    expect((await send(net, arriving.lines)).reasons).toEqual(ANOTHER);
  });

  it("hands a run on once its token is revoked, but only within its project", async () => {
    const { history, send, stored } = await open();
    const [run, next] = [sentRun("a", "pay/api"), grantOf("pay-2", ["pay/*"])];
    await history.createToken(pay);
    await send(pay, run.start);
    expect((await send(next, run.rest)).reasons).toEqual(ANOTHER);
    await history.revokeTokens("pay");
    for (const grant of [net, grantOf("pay", ["net/*"])])
      expect((await send(grant, run.rest)).reasons).toEqual(ANOTHER);
    expect((await send(next, run.rest)).reasons).toEqual([]);
    expect(await stored()).toMatchObject([{ id: run.id, comparable: true }]);
  });

  it("gives an id to one of two tokens that come at once", async () => {
    const { history, lookups } = await open();
    const sent = [pay, net].map(async (grant) => {
      await history.createToken(grant);
      return () => admitRequests(lookups, grant, [bodyOf(sentRun("a", `${grant.name}/x`).start)]);
    });
    const verdicts = await Promise.all((await Promise.all(sent)).map((admit) => admit()));
    expect(verdicts.map(({ requests }) => requests[0].records.length).sort()).toEqual([0, 2]);
  });

  it.each(["a token", "Kafka"])("gives a team its own trace and job beside those that came by %s", async (way) => {
    const { history, send, parse, stored } = await open();
    const { lines } = sentRun("a", "pay/api", IN_JOB);
    await (way === "Kafka" ? parse(lines) : send(pay, lines));
    await send(grantOf("ci", ["pay/*"]), sentRun("b", "pay/web", IN_JOB).lines);
    for (const source of ["c", "d"])
      expect((await send(net, sentRun(source, "net/dns", IN_JOB).lines)).reasons).toEqual([]);
    await send(net, [jobLine("9".repeat(32), "net", IN_JOB, JOB_END)]);

    const projectsOf = (runs) => runs.map(({ project }) => project).sort();
    for (const id of [TRACE, "build-1"]) expect(projectsOf(await history.findRuns(id))).toEqual(["pay/api", "pay/web"]);
    expect(await history.commandsOfJobs(["build-1"])).toEqual([]);
    const [{ traceId, jobId }] = await stored({ project: "net/dns" });
    for (const id of [traceId, jobId]) expect(projectsOf(await history.findRuns(id))).toEqual(["net/dns", "net/dns"]);
    expect(await history.commandsOfJobs([jobId])).toMatchObject([{ traceId }]);
    const named = sentRun("e", "net/dns").lines.map((line) => changed(line, { runId: TRACE }));
    expect((await send(net, named)).reasons).toEqual(ANOTHER);
  });

  it("keeps a team out of a trace that is a run's own, and out of an alias that another took first", async () => {
    const { send, stored } = await open();
    const first = sentRun("a", "pay/api");
    const alias = createHash("sha256").update(`net\n${first.id}`).digest("hex").slice(0, 32);
    await send(pay, [...first.start, ...sentRun("b", "pay/api", { traceId: alias }).start]);
    await send(net, sentRun("c", "net/dns", { traceId: first.id }).lines);
    const [{ traceId }] = await stored();
    expect([first.id, alias]).not.toContain(traceId);
  });

  it("drops owners with time, and then goes by the stored run", async () => {
    const { history, send } = await open();
    const run = sentRun("a", "pay/api", IN_JOB);
    await send(pay, run.lines);
    await history.prune();
    expect((await history.owners.of([run.id, TRACE, "build-1"])).size).toBe(3);
    later(9 * DAY_MS);
    await history.prune();
    expect((await history.owners.of([run.id, TRACE, "build-1"])).size).toBe(0);
    expect((await send(net, sentRun("a", "net/dns").lines)).reasons).toEqual(ANOTHER);
    expect(await send(pay, run.lines)).toMatchObject({ values: [], reasons: [] });
  });

  it("holds a run's order through requests that come early, late and twice", async () => {
    const { send, stored } = await open();
    const { id, lines, start, rest } = sentRun("a", "pay/api");
    expect((await send(pay, rest)).reasons).toEqual([expect.stringContaining("The start of this run never reached")]);
    await send(pay, start);
    expect((await send(pay, rest.slice(1))).reasons).toEqual([expect.stringContaining("Earlier events")]);
    for (const part of [[rest[0]], [lines[0]], rest.slice(1), start, rest])
      expect(await send(pay, part)).toMatchObject({ reasons: [], deadLetters: [] });
    expect(await stored()).toMatchObject([{ id, comparable: true }]);
  });
}

describe("whose a run is, on SQLite", () => ownership(openStages));
describeWith(["postgres"], "whose a run is, on PostgreSQL", () => {
  const postgres = sharedPostgres();
  ownership(async () => openStages(await postgres.createDatabase()));
});

describe("a token's open runs", () => {
  const runsOf = (name, count) => Array.from({ length: count }, (_, at) => sentRun(`${name}${at}`, "pay/api"));
  const startsOf = (runs) => runs.flatMap(({ start }) => start);

  it("hold back only requests that would open more and carry on none", async () => {
    const { send } = await openStages();
    const [open, [next, beside]] = [runsOf("a", LIMITS.openRuns), runsOf("b", 2)];
    await send(pay, startsOf(open));
    expect(await send(pay, next.start)).toMatchObject({ status: 429 });
    expect((await send(net, sentRun("c", "net/dns").start)).reasons).toEqual([]);
    expect((await send(pay, sentRun("d", "pay/api").lines)).reasons).toEqual([]);
    expect((await send(pay, [...beside.start, ...open[0].rest])).reasons).toEqual([]);

    // A parser would skip this end, since it has had an event of that number.
    const end = JSON.parse(open[1].lines.at(-1)).events.slice(-1);
    await send(pay, [changed(open[1].start[0], { events: end })]);
    expect(await send(pay, next.start)).toMatchObject({ status: 429 });
    await send(pay, open[1].rest);
    expect((await send(pay, next.start)).reasons).toEqual([]);
  });

  it("have a ceiling, and no longer count once they are silent", async () => {
    const { send, partition } = await openStages();
    const runs = runsOf("a", LIMITS.openRunsAtMost + 1);
    expect((await send(pay, startsOf(runs))).reasons).toEqual([expect.stringContaining("open at once")]);
    expect(partition.state.open.size).toBe(LIMITS.openRunsAtMost);
    later(LIMITS.silenceMs + 1000);
    expect((await send(pay, runs.at(-1).start)).reasons).toEqual([]);
  });
});

describe("a sent record", () => {
  const { id, lines } = sentRun("a", "pay/api");
  const [{ t }] = JSON.parse(lines[0]).events;
  const having = (fields) => withEvent(lines[0], { kind: "tick", t, line: 1, ...fields });
  const inContext = (context) => sentRun("a", "pay/api", context).lines[0];

  it.each([
    ["a verdict", encodeAbandon(id, 0n), "Only the server"],
    ["an expectation", encodeExpected(id, { project: "pay/api", usualMs: {} }, 0), "Only the server"],
    ["of spans", changed(lines[0], { type: "spans" }), "bad type"],
    ["of a later format", changed(lines[0], { version: 2 }), "format 2"],
    ["no JSON", "{", "not JSON"],
    ["deep", having({ more: 1 }).replace('"more":1', `"more":${"[".repeat(1e5)}${"]".repeat(1e5)}`), "levels"],
    ["long in a name", having({ name: "x".repeat(LIMITS.textLength + 1) }), "characters"],
    ["long in a list", having({ after: Array(LIMITS.listLength + 1).fill("") }), "items"],
    ["large", having({ after: Array(1000).fill("x".repeat(1000)) }), "at most 1000000 bytes"],
    ["from the future", having({ t: Date.UTC(2200) * 1000 }), "the runner's clock"],
    ["wrong in its context", inContext({ stateHash: {} }), "bad context"],
    ["heavy with attributes", inContext({ resource: { a: Array(9).fill("x".repeat(4000)) } }), "attributes"],
  ])("is refused if it is %s", async (_, line, reason) => {
    const { send } = await openStages();
    const { values, reasons } = await send(pay, [line]);
    expect(values).toEqual([]);
    expect(reasons[0]).toMatch(reason);
  });

  it("is taken from a runner whose clock is years ahead, but outlasts no other run by it", async () => {
    const { send, history, stored } = await openStages();
    const aheadMs = 5000 * DAY_MS;
    const ahead = sentRun("b", "pay/api").lines.map((line) => {
      const events = JSON.parse(line).events.map((event) => ({ ...event, t: event.t + aheadMs * 1000 }));
      return changed(line, { events, writtenAtMs: Date.now() + aheadMs });
    });
    const { values } = await send(pay, [...ahead, ...lines]);
    expect(JSON.parse(values[0]).writtenAtMs).toBeLessThanOrEqual(Date.now());
    await history.prune();
    expect(await stored()).toHaveLength(2);
    later(401 * DAY_MS);
    await history.prune();
    expect(await stored()).toEqual([]);
  });
});
