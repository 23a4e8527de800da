// Times are in seconds from the run's start, and `--stalled` is 5 minutes unless a test says otherwise.
import { LogReader } from "@tfwalk/log";
import { describe, expect, it } from "vitest";
import { begin, done, log, opening, walk } from "../../../../test/support/traces.ts";
import { lateNow } from "../../src/alerts/index.ts";
import { DEFAULT_THRESHOLDS } from "../../src/alerts/thresholds.ts";
import { advance, clockOf, openWorkOf, startRun } from "../../src/index.ts";
import { restoreRun, saveRun } from "../../src/stored.ts";

const DB = "aws_db_instance.main";
const range = (from, to, step = 1) => Array.from({ length: Math.ceil((to - from) / step) }, (_, n) => from + n * step);
const work = (name, from, to, tail) => [...begin(from * 1000, name), ...(to ? done(to * 1000, name, tail) : [])];
/** Something else begins and ends every minute. */
const busy = (to) => range(5, to, 60).flatMap((at) => work(`null_resource.quick${at}`, at, at + 1));

const call = (at, status, rest) => {
  const request = { pair: "aws", provider: "aws", operation: "RDS.Describe", ...rest };
  return [
    [at, { kind: "http", ...request }],
    ...(status ? [[at + 0.05, { kind: "http_end", status, ...request }]] : []),
  ];
};
const calls = (from, to, status, rest) => range(from, to, 10).flatMap((at) => call(at, status, rest));

/** Follows a run until `to`, with a heartbeat every second, and through a snapshot after each notice. */
function follow(rows, { to, events = [], thresholds, expected, expectedAt = 0, args, graph }) {
  const reader = new LogReader({ source: "test" });
  const batches = reader.push(Buffer.from(log(opening(args), walk(0, graph), rows, [[to * 2000, "TRACE", "x"]])));
  const [{ runId }] = batches;
  const read = batches.flatMap((batch) => batch.events);
  const startUs = read[0].t;
  const due = [...read, ...events.map(([at, event]) => ({ ...event, t: startUs + Math.round(at * 1e6), line: 1 }))]
    .filter(({ kind }) => kind !== "tick")
    .sort((a, b) => a.t - b.t);
  const settings = { detail: "full", thresholds: { ...DEFAULT_THRESHOLDS, ...thresholds } };
  let run = startRun(runId, { resource: {}, supervised: true }, settings);
  const [notices, spans] = [[], []];
  const feed = (at, batch) => {
    const result = advance(run, { runId, first: run.nextEvent, events: [], ...batch });
    spans.push(...result.batch.spans);
    notices.push(...result.notices.filter(({ kind }) => kind === "stalled").map((notice) => ({ ...notice, at })));
    if (result.notices.length > 0) run = restoreRun(saveRun(run));
  };
  for (const at of range(0.5, to)) {
    const nowUs = startUs + at * 1e6;
    const count = due.findIndex(({ t }) => t > nowUs);
    feed(Math.floor(at), { events: due.splice(0, count < 0 ? due.length : count) });
    if (expected && Math.floor(at) === expectedAt) feed(Math.floor(at), { expected: { usualMs: expected } });
    feed(Math.floor(at), { silentMs: (nowUs - run.assembly.clock.nowUs) / 1000 });
  }
  const late = lateNow(run.watch.ledger, run.watch.stalls, openWorkOf(run), clockOf(run)).flat();
  return {
    notices,
    times: notices.map(({ at, status, outcome }) => `${outcome ?? status} at ${at}`),
    said: notices.map(({ summary }) => summary),
    marked: spans.filter((span) => span.events.length > 0).map(({ name }) => name),
    late: late.map(({ details }) => details.vertex),
  };
}

describe("with no history", () => {
  it("finds one hang while other work goes on, and marks its span", () => {
    const { times, said, marked } = follow([...work(DB, 1, 900), ...busy(1000)], { to: 1000 });
    expect(times).toEqual(["firing at 301", expect.stringMatching(/^resolved at 90\d/)]);
    expect(said).toEqual([
      `Stuck on ${DB}: not done after 5m, no usual time is known, 0 resources wait behind it`,
      `${DB} finished after 14m 59s`,
    ]);
    expect(marked).toEqual([DB]);
  });

  it.each([200, 404])("gives six times as long to work whose polls are answered with %i", (status) => {
    const { times, said } = follow(work(DB, 1), { to: 1900, events: calls(2, 1900, status) });
    expect(times).toEqual(["firing at 1801"]);
    expect(said[0]).toContain("not done after 30m (6 times the limit, as its polls are being answered)");
  });

  it("does so where the log does not say whose the polls are, or has only the pauses between them", () => {
    const both = [...work(DB, 1), ...work("aws_db_instance.other", 1)];
    const pauses = range(2, 1900, 10).map((at) => [at, { kind: "poll", provider: "aws" }]);
    for (const events of [calls(2, 1900, 200), pauses]) {
      const { times, said } = follow(both, { to: 1900, events });
      expect(times).toEqual(["firing at 1801"]);
      expect(said[0]).toMatch(/its polls are probably being answered.*same reason: aws_db_instance.other$/);
    }
  });

  it.each([
    ["a first call with no answer", call(2), 302, "no answer for 5m"],
    ["a later one", [...calls(2, 600, 200), ...call(602)], 902, "no answer for 5m"],
    ["throttling", calls(2, 1000, 429), 302, "refused 31 times in 5m (429)"],
    ["a refusal", calls(2, 1000, 400, { code: "DependencyViolation" }), 302, "in 5m (400 DependencyViolation)"],
    [
      "refusals between answers",
      [...calls(2, 1000, 409, { operation: "Delete" }), ...calls(3, 1000, 200)],
      302,
      "(409)",
    ],
    ["polls that have stopped", calls(2, 100, 200), 392, "not done after 6m 31s, no API call logged for 5m"],
  ])("does not for %s", (_what, events, at, why) => {
    const { times, said } = follow(work(DB, 1), { to: 1000, events });
    expect([times, said]).toEqual([[`firing at ${at}`], [expect.stringContaining(why)]]);
  });

  it("says that it may be another's call that has no answer", () => {
    const both = [...work(DB, 1), ...work("aws_db_instance.other", 1)];
    const { notices } = follow(both, { to: 400, events: call(2) });
    expect(notices).toMatchObject([{ details: { vertexInferred: true } }]);
    expect(notices[0].summary).toContain(`Stuck on ${DB}, or on another at work beside it: no answer for 5m`);
    expect(notices[0].summary).toMatch(/same reason: perhaps aws_db_instance.other$/);
  });

  describe("where others' polls are answered, and the log does not say whose a call is", () => {
    const both = [...work(DB, 1), ...work("aws_db_instance.other", 1)];
    const polls = calls(2, 1900, 200, { target: "polled" });
    const lost = call(105, undefined, { target: "lost" });

    it("finds the one call that has no answer", () => {
      const { times, said } = follow(both, { to: 500, events: [...polls, ...lost] });
      expect([times, said]).toEqual([["firing at 405"], [expect.stringContaining("beside it: no answer for 5m")]]);
    });

    it.each([
      ["was sent again and answered", [], call(135, 200, { target: "lost" })],
      ["may be that of a resource which has failed", work("aws_db_instance.third", 1, 135, ", with errors"), []],
    ])("does not count one that %s", (_what, rows, more) => {
      const events = [...polls, ...lost, ...more];
      expect(follow([...both, ...rows], { to: 1900, events }).times).toEqual(["firing at 1801"]);
    });
  });

  it("takes each new call for an answer to the last, where a client logs only those that it retries", () => {
    const silent = { silentEnd: true, invocation: "one" };
    const retried = call(2, 503, { ...silent, retryInMs: 1000 });
    const events = [...retried, ...calls(12, 1900, undefined, silent)];
    expect(follow(work(DB, 1), { to: 1900, events }).times).toEqual(["firing at 1801"]);
  });

  it("does not give longer to a connection that is tried again and again", () => {
    const tries = range(0, 30).flatMap((resend) => call(102 + resend * 20, undefined, { invocation: "one", resend }));
    const { times, said } = follow(work(DB, 1), { to: 700, events: [...calls(2, 100, 200), ...tries] });
    expect([times, said]).toEqual([["firing at 402"], [expect.stringContaining("no answer for 5m")]]);
  });

  it("takes no passing refusal, and no pause between polls, for trouble", () => {
    const events = [...calls(2, 400, 200), ...calls(402, 460, 503), ...calls(462, 1000, 200)];
    expect(follow(work(DB, 1), { to: 1000, events }).times).toEqual([]);
    const thresholds = { stalledMs: 4000 };
    expect(follow(work(DB, 1), { to: 30, events, thresholds }).times).toEqual(["firing at 25"]);
  });

  it("resolves when answers come again, and tells anew if the work then takes too long", () => {
    const events = [...calls(2, 400, 503), ...calls(402, 1900, 200)];
    const { times, notices } = follow(work(DB, 1), { to: 1900, events });
    expect(times).toEqual(["firing at 302", "resolved at 462", "firing at 1801"]);
    expect(notices[2].alertId).not.toBe(notices[0].alertId);
  });

  it("blames nothing that waits for a slot", () => {
    const [visit, applying] = begin(2000, "null_resource.queued");
    const rows = [...work(DB, 1, 1000), visit, [1_000_000, ...applying.slice(1)]];
    const args = '"apply", "-parallelism=1"';
    expect(follow(rows, { to: 1299, args, events: calls(2, 1000, 200) }).times).toEqual([]);
    expect(follow(rows, { to: 1302, args, events: calls(2, 1000, 200) }).times).toEqual(["firing at 1300"]);
  });
});

describe("with history", () => {
  it.each([
    [`resource create ${DB}`, 900_000, 1801, "not done after 30m though it usually takes 15m"],
    ["project create aws_db_instance", 200_000, 401, "not done after 6m 40s though its type usually takes 3m 20s"],
    ["all create aws_db_instance", 5000, 301, "not done after 5m though in other projects its type usually takes 5s"],
    [`resource delete ${DB}`, 5000, 1801, "no usual time is known"],
  ])("goes by %s", (key, ms, at, why) => {
    const { times, said } = follow(work(DB, 1), { to: 1900, events: calls(2, 1900, 200), expected: { [key]: ms } });
    expect([times, said]).toEqual([[`firing at ${at}`], [expect.stringContaining(why)]]);
  });

  it.each([60, 2400])("uses %i s for a type as it is", (seconds) => {
    const thresholds = { stalledMsByType: { aws_db_instance: seconds * 1000 } };
    const expected = { [`resource create ${DB}`]: 900_000 };
    for (const given of [{ expected }, { events: calls(2, 2500, 200) }]) {
      const { times, said } = follow(work(DB, 1), { to: 2500, thresholds, ...given });
      expect(times).toEqual([`firing at ${seconds + 1}`]);
      expect(said[0]).toContain("the limit set for aws_db_instance");
    }
  });

  it("takes back an alert when history comes late", () => {
    const expected = { [`resource create ${DB}`]: 900_000 };
    const { times, said, marked } = follow([...work(DB, 1, 950), ...busy(999)], { to: 999, expected, expectedAt: 400 });
    expect(times).toEqual(["firing at 301", "resolved at 400"]);
    expect([said[1], marked]).toEqual([`${DB} is not late after all, since 15m is usual`, []]);
  });
});

describe("much late work", () => {
  const instance = (n) => `time_sleep.many[${n}]`;

  it("is one notice, wave after wave, which says what failed", () => {
    const rows = range(0, 30).flatMap((n) => {
      const from = 1 + Math.floor(n / 10) * 400 + (n % 10) / 20;
      return work(instance(n), from, from + 399.5, n === 12 ? ", with errors" : "");
    });
    const { times, said, notices } = follow(rows, { to: 1300 });
    expect(times).toEqual(["firing at 301", expect.stringMatching(/^failed at 120\d/)]);
    expect(said[0]).toMatch(/Late for the same reason: (time_sleep.many\[\d\],? ){5}and 4 more$/);
    expect(notices[0].details).toMatchObject({ late: 10, others: { length: 5 } });
    expect(said[1]).toBe("time_sleep.many[12] failed after 6m 40s. Of the 30 that were late, 1 failed");
  });

  it("has a notice for each reason, and names what blocks most", () => {
    const rows = [...work("time_sleep.a", 1, 400), ...work("time_sleep.b", 1), ...work(DB, 1)];
    const graph = { "time_sleep.a": [], "time_sleep.b": [], [DB]: [], "null_resource.next": ["time_sleep.b"] };
    const { notices, late } = follow(rows, { to: 500, events: call(2), graph });
    expect(notices.map(({ status, details }) => [status, details.vertex, details.cause, details.others])).toEqual([
      ["firing", "time_sleep.b", "silent", [{ vertex: "time_sleep.a", blocked: 0 }]],
      ["firing", DB, "unanswered", undefined],
    ]);
    expect(late).toEqual(["time_sleep.b", DB]);
  });
});
