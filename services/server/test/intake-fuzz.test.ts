// Real records, changed at random. FUZZ_SEED and FUZZ_RUNS try other changes, and more.
import { fileURLToPath } from "node:url";
import { LIVE_VERSION } from "@tfwalk/model/live-view";
import { encodeAbandon } from "@tfwalk/stream";
import fc from "fast-check";
import { expect, it } from "vitest";
import { describeGraph, describeRun } from "../../../packages/store/src/live/describe.ts";
import { readPublished } from "../../../packages/store/src/live/view.ts";
import { logsIn } from "../../../test/support/log-files.ts";
import { describeWith } from "../../../test/support/programs.ts";
import { grantOf, jobLine, recordsOfLog, sentRun } from "../../../test/support/records.ts";
import { sharedPostgres } from "../../../test/support/shared-servers.ts";
import { readCheckpoint } from "../../parser/src/checkpoint.ts";
import { openStages } from "./sent-to.ts";

const [seed, numRuns] = [Number(process.env.FUZZ_SEED ?? 1), Number(process.env.FUZZ_RUNS ?? 100)];
const [pay, net] = [grantOf("pay"), grantOf("net", ["net/*"], { team: "net" })];
const TRACE = "7".repeat(32);
const VICTIM = { resource: { "terraform.job.id": "build-1" }, traceId: TRACE };
const victim = sentRun("victim", "pay/api", VICTIM);
const CONTEXT = {
  resource: { "terraform.job.id": "build-2", "host.name": "runner", team: "net" },
  traceparent: `00-${"8".repeat(32)}-${"1".repeat(16)}-01`,
  projectAddsUnit: true,
  unitAfter: ["vpc"],
  jobCommand: "sh",
  stateHash: "abc",
};

const LOGS = ["logs", "providers", "scenes"]
  .flatMap((name) => logsIn(fileURLToPath(new URL(`../../../test/fixtures/${name}`, import.meta.url))))
  .filter(({ bytes }) => bytes.length < 500_000);
const inThirds = (bytes) =>
  [0, 1, 2].map((at) => bytes.subarray((at * bytes.length) / 3, ((at + 1) * bytes.length) / 3));

const TEXTS = ["", "__proto__", "constructor", "\0", "\ud800", "pay/api", "../../pay/api", "build-1", TRACE, victim.id];
const LONG = ["[", "a.", "module.a.", '"', " ", "(", "/", "0"].map((part) => part.repeat(8000 / part.length));
const NUMBERS = [0, 1, -1, 0.5, 2 ** 31, 2 ** 32, 1e11, 1e15, 7e15, Number.MAX_SAFE_INTEGER, 1e308];
const OTHERS = [null, true, false, [], {}, [[]], [""], [["a", "a"]], { length: 1e9 }, { toString: 1 }, undefined];

const asObject = (value) => (typeof value === "object" && value) || {};

/** Every place that holds a value. */
function* placesIn(holder) {
  for (const [key, value] of Object.entries(holder)) {
    yield [holder, key];
    if (typeof value === "object" && value) yield* placesIn(value);
  }
}

/** Most changes keep a value's type, since only what is admitted can reach a later stage. */
function change(records, pick) {
  const record = pick(records);
  const events = Array.isArray(record.events) && record.events.length > 0 ? record.events : [{}];
  const event = asObject(pick(events));
  const [holder, key] = pick([
    ...placesIn(asObject(pick([event, event, event, record.context ?? event, record.job ?? event]))),
  ]) ?? [{}, ""];
  const alike = { string: [...TEXTS, ...LONG], number: [...NUMBERS, holder[key] + 1e9, holder[key] + 1e13] };
  const other = structuredClone(asObject(pick(events)));
  pick([
    () => Object.assign(holder, { [key]: structuredClone(pick(alike[typeof holder[key]] ?? OTHERS)) }),
    () => Object.assign(holder, { [key]: structuredClone(pick(alike[typeof holder[key]] ?? OTHERS)) }),
    () => Object.assign(holder, { [key]: structuredClone(pick([...OTHERS, ...TEXTS, ...NUMBERS])) }),
    () => Object.assign(event, { kind: other.kind }),
    () => Object.assign(event, other),
    () => Object.assign(event, { kind: "unit", name: pick(TEXTS) }),
    () => events.splice(events.indexOf(event), 1, other),
    () => events.fill(other, events.indexOf(event), events.indexOf(event) + 20),
    () => Object.assign(record, { [pick(Object.keys(record))]: structuredClone(pick([...TEXTS, ...NUMBERS])) }),
  ])();
}

/** A sender may contradict itself, and that costs only its own run. */
const faultsAmong = (deadLetters) =>
  deadLetters.flatMap(({ reason, detail }) =>
    ["after_end", "id_in_use", "gap"].includes(reason) ? [] : `${reason}: ${detail}`,
  );

async function fuzz({ history, partition, parse, send, stored }) {
  await history.createToken(pay);
  await send(pay, [...sentRun("stored", "pay/api", VICTIM).lines, ...victim.start]);
  const checkpoint = new Map();
  const seen = { cases: 0, runs: 0, refusals: 0 };

  async function check(log, choices) {
    const pick = (items) => items[choices.next().value % items.length];
    const jobId = (++seen.cases).toString(16).padStart(32, "a");
    const job = (end) => jobLine(jobId, "net", CONTEXT, end);
    const lines = recordsOfLog(`case ${seen.cases}`, inThirds(log.bytes), "net/dns", CONTEXT);
    const records = [job(), ...lines, job({ result: "success", pauses: [[1, 2]] })].map((line) => JSON.parse(line));
    for (let left = pick([1, 2, 4, 12]); left > 0; left--) change(records, pick);

    for (const line of records.map((record) => JSON.stringify(record))) {
      const { reasons, deadLetters, unstored, spans } = await send(net, [line]);
      seen.refusals += reasons.length;
      expect(faultsAmong(deadLetters)).toEqual([]);
      expect(unstored).toEqual([]);
      expect(Buffer.concat(spans).length).toBeLessThan(200 * log.bytes.length + 1e6);

      // A partition's runs share one checkpoint and one part of the live view, so a single bad one would spoil all.
      const tracked = [...partition.state.open.values()].map(({ run }) => ({ run, heardAtMs: Date.now() }));
      const runs = tracked
        .filter(({ run }) => !run.job)
        .map((one) => describeGraph(one) && describeRun(one, Date.now()));
      expect(readPublished(JSON.stringify({ version: LIVE_VERSION, runs }))).toBeDefined();
      for (const [field, text] of partition.takeChanges().fields)
        text === "" ? checkpoint.delete(field) : checkpoint.set(field, text);
      expect(readCheckpoint(checkpoint).open.size).toBe(tracked.length);
    }
    // What was left open is closed, as after a silence.
    for (const _ of ["abandoned", "closed"]) {
      const left = [...partition.state.open].filter(([id]) => id !== victim.id);
      const { deadLetters, unstored } = await parse(left.map(([id, open]) => encodeAbandon(id, open.lastOffset)));
      expect([faultsAmong(deadLetters), unstored]).toEqual([[], []]);
    }
    seen.runs += await history.profileAll();
  }
  const logs = fc.nat(LOGS.length - 1);
  await fc.assert(
    fc.asyncProperty(fc.noBias(logs), fc.infiniteStream(fc.noBias(fc.nat())), (at, choices) =>
      check(LOGS[at], choices),
    ),
    { seed, numRuns, endOnFailure: true },
  );

  await send(pay, victim.rest);
  const all = await stored();
  const own = all.filter(({ attributes }) => attributes.team !== "net");
  expect(own).toMatchObject([0, 1].map(() => ({ project: "pay/api", comparable: true })));
  for (const id of [TRACE, "build-1"]) expect(await history.findRuns(id)).toHaveLength(2);
  expect(await history.commandsOfJobs(["build-1"])).toEqual([]);
  for (const { project } of all.filter((run) => !own.includes(run))) expect(project).toMatch(/^net(\/|$)/);
  const profiles = await history.profilesOf(all.map(({ id }) => id));
  expect(all.filter(({ id }) => !profiles.get(id))).toEqual([]);
  expect(seen.runs).toBeGreaterThan(numRuns / 2);
  expect(seen.refusals).toBeGreaterThan(numRuns / 10);
}

const timeout = 60_000 + 1000 * numRuns;
it("admits nothing that harms a later stage or another team", { timeout }, async () => fuzz(await openStages()));

describeWith(["postgres"], "on PostgreSQL", () => {
  const postgres = sharedPostgres();
  it("admits nothing that it refuses to store", { timeout }, async () =>
    fuzz(await openStages(await postgres.createDatabase())),
  );
});
