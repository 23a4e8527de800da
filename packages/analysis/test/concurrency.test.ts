import { range } from "d3-array";
import { randomLcg, randomLogNormal } from "d3-random";
import { describe, expect, it } from "vitest";
import { apply, batches, http, reportOf, resource, run, runsOf, step, at as timeAt, walk } from "./runs.ts";

const textOf = ({ title, details, advice }) => [title, ...details, advice?.text].join(" ");
const lastEnd = (spans) => (Math.max(...spans.map(({ endUs }) => endUs)) - timeAt(0)) / 1e6;
const applyOf = (resources, more = []) => apply(lastEnd(resources), [...resources, ...more]);
const planOf = (resources, more = []) =>
  run(lastEnd(resources), [walk("plan", 0, lastEnd(resources), [...resources, ...more])], {
    "terraform.command": "plan",
  });
const call = (name, start, end) => http(name, start, end, { "terraform.provider": "a", "http.request.method": name });

/** Instances that take ten slots in turn. `endOf` gives the end of one from its start. */
function throughSlots(count, endOf) {
  const freeAt = range(10).map((slot) => slot / 1000);
  return range(count).map((at) => {
    const start = freeAt.sort((a, b) => a - b)[0];
    freeAt[0] = endOf(start, at);
    return resource(`a_b.c[${at}]`, start, freeAt[0]);
  });
}

function servedBy(servers, turn) {
  const freeAt = range(servers).map(() => 0);
  return (start) => {
    freeAt.sort((a, b) => a - b);
    freeAt[0] = Math.max(freeAt[0], start) + turn();
    return freeAt[0];
  };
}

describe("resources that take turns", () => {
  it.each([
    [1, "one at a time"],
    [3, "about 3 at a time"],
  ])("are found where %i are served at once, and gain nothing from more slots", async (servers, words) => {
    const report = await reportOf(
      applyOf(
        throughSlots(
          42,
          servedBy(servers, () => servers),
        ),
      ),
      [1, 40],
    );
    expect(report.findings.map(({ rule }) => rule)).toEqual(["limited_concurrency"]);
    expect(report.findings[0].stakeMs).toBeCloseTo(42_000, -3);
    expect(textOf(report.findings[0])).toContain(
      `42 resources of type a_b took 42s, 100% of the run, likely running ${words}`,
    );
    expect(report.whatIf.map(({ runMs }) => runMs)).toEqual([
      expect.closeTo(42_000 * servers, -4),
      expect.closeTo(42_000, -3),
    ]);
  });

  it("cost no wait for slots when other work follows them", async () => {
    const turns = throughSlots(
      24,
      servedBy(1, () => 0.5),
    );
    const last = resource("x_y.last", 12, 18, { after: turns.map(({ name }) => name) });
    const report = await reportOf(applyOf([...turns, last]));
    expect(report.floor.runMs).toBeCloseTo(18_000, -3);
    expect(report.findings.map(({ rule }) => rule)).toEqual(["limited_concurrency", "slow_resource"]);
  });

  it("are not put down to a lock in the built-in provider", async () => {
    const builtIn = throughSlots(
      30,
      servedBy(1, () => 1),
    ).map((span) => ({
      ...span,
      attributes: { ...span.attributes, "terraform.provider": "terraform" },
    }));
    const { findings } = await reportOf(run(30, [walk("apply", 0, 30, builtIn)], { "terraform.log.level": "debug" }));
    expect(textOf(findings[0])).toContain("They call no API");
  });

  it("are never more at once than the slots", async () => {
    const late = throughSlots(
      30,
      servedBy(1, () => 1),
    ).map((span) => ({ ...span, endUs: span.endUs + 100 }));
    const report = await reportOf(applyOf(late));
    expect(report.findings[0].facts.open).toBe(10);
  });

  it("are found by their calls, where each makes several and all end together", async () => {
    const writes = range(30).map((at) => call("POST", at, at + 0.01));
    const resources = range(30).map((at) =>
      resource(`a_b.c[${at}]`, Math.floor(at / 10) * 10, Math.floor(at / 10) * 10 + 10),
    );
    const [first] = (await reportOf(applyOf(resources, writes))).findings;
    expect(first.facts).toMatchObject({ evidence: "calls", waitedIn: "provider", beatMs: 1000 });
  });

  it("are found where a smaller wave is quicker by as much", async () => {
    const resources = range(24).map((at) =>
      resource(`a_b.c[${at}]`, Math.floor(at / 10) * 10, Math.min(24, Math.floor(at / 10) * 10 + 10)),
    );
    expect((await reportOf(applyOf(resources))).findings[0].facts.evidence).toBe("load");
  });

  it("are found where most of the slots are served", async () => {
    const [first] = (
      await reportOf(
        applyOf(
          throughSlots(
            36,
            servedBy(6, () => 2),
          ),
        ),
      )
    ).findings;
    expect(first.facts).toMatchObject({ atOnce: 6 });
  });

  it("are found after a burst that is larger than the slots", async () => {
    const turn = servedBy(1, () => 0.3);
    const resources = throughSlots(45, (start, at) => (at < 15 && at !== 8 ? start + 0.01 : turn(start)));
    expect((await reportOf(applyOf(resources))).findings.map(({ rule }) => rule)).toEqual(["limited_concurrency"]);
  });

  it.each([
    [4, "ends"],
    [18, "bursts"],
  ])("are found under a quota of %i every 3 s", async (quota, evidence) => {
    const resources = throughSlots(64, (start, at) => Math.max(start, Math.floor(at / quota) * 3) + 0.03);
    const report = await reportOf(applyOf(resources), [40]);
    expect(report.findings.map(({ facts }) => facts.evidence)).toEqual([evidence]);
    expect(report.whatIf[0].runMs).toBeGreaterThan(report.durationMs * 0.95);
  });

  it("are found by their calls, where each makes two and three are served at once", async () => {
    const turn = servedBy(3, () => 1);
    const waves = range(6).map((wave) => range(10).map((slot) => wave * 10 + slot));
    const freeAt = range(10).map(() => 0);
    const calls = waves.flat().map((at) => {
      const start = freeAt[at % 10];
      freeAt[at % 10] = turn(start);
      return { start, end: freeAt[at % 10] };
    });
    const resources = waves
      .filter((_, wave) => wave % 2 === 0)
      .flat()
      .map((at) => resource(`a_b.c[${at}]`, calls[at].start, calls[at + 10].end));
    const [first] = (
      await reportOf(
        applyOf(
          resources,
          calls.map(({ start, end }) => call("PUT", start, end)),
        ),
      )
    ).findings;
    expect(first.facts).toMatchObject({ evidence: "calls", atOnce: 3, waitedIn: "api" });
  });

  it.each([
    ["three at once, of 3 s each", () => servedBy(3, () => 3), 30_000],
    ["a quota of 4 every 3 s", () => (start, at) => Math.max(start, Math.floor(at / 4) * 3) + 0.03, 27_000],
  ])("would take only their own time without the limit: %s", async (_, limit, savingMs) => {
    const resources = throughSlots(40, limit());
    const calls = resources.map(({ startUs, endUs }) => ({ ...call("PUT", 0, 0), startUs, endUs }));
    const [{ advice }] = (await reportOf(applyOf(resources, calls))).findings;
    expect(advice).toMatchObject({ id: "raise_concurrency_limit", savingMs: expect.closeTo(savingMs, -3) });
  });

  it.each([
    ["a", "raise_concurrency_limit"],
    ["kubernetes", undefined],
  ])("in the %s provider itself are advised %s", async (provider, id) => {
    const own = (span) => ({ ...span, attributes: { ...span.attributes, "terraform.provider": provider } });
    const resources = throughSlots(40, (start, at) => Math.max(start, Math.floor(at / 4) * 3) + 0.03);
    const calls = resources.map(({ endUs }) => ({ ...call("PUT", 0, 0), startUs: endUs - 20_000, endUs }));
    const [{ facts, advice }] = (await reportOf(applyOf(resources.map(own), calls.map(own)))).findings;
    expect([facts.waitedIn, advice?.id]).toEqual(["provider", id]);
  });

  it("of external data sources are put down to their programs", async () => {
    const own = (span) => ({ ...span, attributes: { ...span.attributes, "terraform.provider": "external" } });
    const resources = range(20).map((at) => resource(`data.external.c[${at}]`, Math.max(0, at - 9), at + 1));
    const [{ facts, advice }] = (await reportOf(applyOf(resources.map(own)))).findings;
    expect([facts.waitedIn, advice.id]).toEqual(["programs", "raise_concurrency_limit"]);
  });

  it("are found in one small wave of uneven turns", async () => {
    const wave = [0.83, 4.35, 6.44, 7.39, 1.94, 5.34, 3.22].map((end, at) => resource(`a_b.c[${at}]`, 0, end));
    expect((await reportOf(applyOf(wave))).findings[0].facts).toMatchObject({ atOnce: 1 });
  });

  it("do not include a bystander of their type", async () => {
    const resources = [
      ...throughSlots(
        30,
        servedBy(1, () => 1),
      ),
      resource("a_b.other", 0, 0.7),
    ];
    expect((await reportOf(applyOf(resources))).findings[0].facts.resources).toBe(30);
  });

  it("are only suspected where the sign is weak, and then nothing is promised", async () => {
    const lengths = [4, 2, 3.9, 2.4, 4.1, 2.2, 3.8, 2.6, 4.2, 4.3];
    const resources = throughSlots(28, (start, at) => start + (lengths[at] ?? 3.6 + (at % 5) / 5));
    const [first, ...rest] = (await reportOf(applyOf(resources))).findings;
    expect(first.facts.doubtful).toBe(true);
    expect(textOf(first)).toMatch(/perhaps running in turn .* no saving can be promised/);
    expect([first, ...rest].flatMap(({ advice }) => advice ?? [])).toEqual([]);
  });

  it("are not seen in an API that becomes slow", async () => {
    const resources = throughSlots(40, (start, at) => start + (at < 10 ? 1 : 4) * (0.9 + (at % 4) / 10));
    expect((await reportOf(applyOf(resources))).findings[0].advice.id).toBe("raise_parallelism");
  });

  it("are not seen in waves, or in lengths that grow with the index", async () => {
    const [waves] = (await reportOf(apply(16, batches(40, 4, 10)))).findings;
    expect(waves.advice.text).toBe("-parallelism=40 would save about 12s, if the API takes that many at once.");
    const growing = [3, 0, 7, 5, 1, 6, 2, 4].map((at) => resource(`a_b.c[${at}]`, 0, at + 1));
    expect((await reportOf(applyOf(growing))).findings[0].rule).toBe("slow_resource");
  });

  it.each([[[2, 4, 7, 9, 11]], [[2, 3, 5, 6, 8, 9, 11, 12]]])(
    "are not seen in one wave of lengths %j",
    async (lengths) => {
      const wave = lengths.map((seconds, at) => resource(`a_b.c[${(at * 3) % lengths.length}]`, 0, seconds));
      expect((await reportOf(applyOf(wave))).findings[0].rule).toBe("slow_resource");
    },
  );

  /** Of 200 drawn runs, in how many a limit is said to be likely. */
  async function limitsFound(drawRun) {
    const random = randomLcg(7);
    const runs = await runsOf(...range(200).map(() => applyOf(drawRun(random, 15 + Math.floor(random() * 60)))));
    return runs.filter(({ walks }) => walks[0].schedule.limits.some((limit) => !limit.doubtful)).length;
  }
  const spread = (random) => randomLogNormal.source(random)(0, random() * 0.3);

  it("are found in most runs whose turns vary", async () => {
    const limited = (random, count) => throughSlots(count, servedBy(1 + Math.floor(random() * 3), spread(random)));
    expect(await limitsFound(limited)).toBeGreaterThan(190);
  });

  it("are found in most runs where half or more of the slots are served, in turns that vary much", async () => {
    const limited = (random, count) =>
      throughSlots(
        count + 10,
        servedBy(5 + Math.floor(random() * 3), () => 0.5 + random()),
      );
    expect(await limitsFound(limited)).toBeGreaterThan(110);
  });

  it("are found in most runs that are served one at a time, where one turn in ten takes ten times as long", async () => {
    const limited = (random, count) =>
      throughSlots(
        count + 10,
        servedBy(1, () => (random() < 0.1 ? 2 : 0.2) * (0.9 + random() / 5)),
      );
    expect(await limitsFound(limited)).toBeGreaterThan(180);
  });

  it.each([
    [
      "the first ten meet a cold start",
      (random) => throughSlots(60, (start, at) => start + 1.2 + random() / 5 + (at < 10 ? 1 + random() * 3 : 0)),
    ],
    [
      "a quick block goes before a slow one",
      (random) =>
        throughSlots(41, (start, at) => start + (at < 21 ? 1 : 2.5) + random() / 20).map((span, at) =>
          at < 21 ? span : { ...span, name: `a_b.d[${at}]` },
        ),
    ],
  ])("are hardly ever seen where %s", async (_, free) => {
    expect(await limitsFound(free)).toBeLessThan(3);
  });

  it("would free their slots for other work without the limit", async () => {
    const turns = throughSlots(
      30,
      servedBy(3, () => 3),
    );
    const calls = turns.map(({ startUs, endUs }) => ({ ...call("PUT", 0, 0), startUs, endUs }));
    const [{ advice }] = (await reportOf(applyOf([...turns, resource("x_y.queued", 21, 33)], calls))).findings;
    // Three waves of 3 s, and then 12 s.
    expect(advice).toMatchObject({ id: "raise_concurrency_limit", savingMs: expect.closeTo(12_000, -3.5) });
  });

  it.each([
    ["alike", spread],
    ["far apart", (random) => randomLogNormal.source(random)(0, 1)],
    ["of whole seconds", (random) => () => 1 + Math.floor(random() * 5)],
    ["of two kinds", (random) => () => (random() < 0.5 ? 1 : 6) + random()],
  ])("are hardly ever seen in runs that overlap freely, with lengths %s", async (_, lengths) => {
    const free = (random, count) => {
      const length = lengths(random);
      return throughSlots(count, (start) => start + length());
    };
    expect(await limitsFound(free)).toBeLessThan(3);
  });
});

describe("one stall that holds many", () => {
  const three = (start = () => 0) => range(3).map((at) => resource(`a_b.c${at}`, start(at), 20));

  it("is found where the others of the block are quick", async () => {
    const frozen = throughSlots(40, (start) => (start > 0.3 ? Math.max(start, 12) : start) + 0.2);
    const { findings } = await reportOf(applyOf(frozen));
    expect(findings.map(({ rule }) => rule)).toEqual(["shared_stall"]);
    expect(findings[0]).toMatchObject({
      stakeMs: expect.closeTo(11_800, -2.5),
      facts: { held: { count: 10 }, usualMs: 200 },
    });
  });

  it("is not laid at the provider's door where the provisioners waited", async () => {
    const frozen = throughSlots(40, (start) => (start > 0.3 ? Math.max(start, 12) : start) + 0.2).map((each) => ({
      ...each,
      children: [{ ...step("provisioner", 0, 0), startUs: each.startUs, endUs: each.endUs }],
    }));
    const [{ title }] = (await reportOf(applyOf(frozen))).findings;
    expect(title).toMatch(/held up 10 resources in their provisioners$/);
  });

  it("is found while the provider's other work goes on", async () => {
    const frozen = throughSlots(40, (start) => (start > 0.3 ? Math.max(start, 12) : start) + 0.2);
    const others = range(8).map((at) => resource(`a_d.e${at}`, at * 1.5, at * 1.5 + 1.5));
    const [first] = (await reportOf(applyOf([...frozen, ...others]))).findings.filter(
      ({ rule }) => rule === "shared_stall",
    );
    expect(first.facts).toMatchObject({ held: { count: 10 }, silentMs: expect.closeTo(11_800, -2.5) });
  });

  it("would hold the work in more slots too, so that none are advised", async () => {
    const frozen = throughSlots(60, (start) => (start > 0.3 ? Math.max(start, 12) : start) + 1);
    const { findings } = await reportOf(applyOf(frozen));
    expect(findings[0].rule).toBe("shared_stall");
    expect(findings.map(({ advice }) => advice?.id)).not.toContain("raise_parallelism");
  });

  it("is found where it comes before the first call", async () => {
    const [first] = (
      await reportOf(
        applyOf(
          three(),
          range(3).map(() => call("POST", 19.9, 20)),
        ),
      )
    ).findings;
    expect(textOf(first)).toMatch(
      /^One stall of 20s likely held up 3 resources of the a provider .* before the provider's first API call/,
    );
  });

  it("is found where reads that began apart end together", async () => {
    expect((await reportOf(planOf(three((at) => at * 4)))).findings[0].facts.evidence).toBe("began_apart");
  });

  it("is the retries, where the log does not say whose each call is", async () => {
    const attempts = range(33).map((at) => {
      const [resends, status] = [Math.floor(at / 3), at < 30 ? 503 : 200];
      return http("PUT /things/*", resends * 1.98, resends * 1.98 + 0.01, {
        "terraform.provider": "a",
        "http.response.status_code": status,
        ...(resends > 0 && { "http.request.resend_count": resends, "terraform.backoff_ms": 1970 }),
      });
    });
    expect((await reportOf(applyOf(three(), attempts))).findings[0].rule).toBe("retries");
  });

  it("is found where the slots' other work was still ending", async () => {
    const resources = range(20).map((at) => resource(`a_b.c[${at}]`, at / 20, at < 14 ? at / 20 + 0.8 : 12));
    expect((await reportOf(applyOf(resources))).findings[0].facts).toMatchObject({ held: { count: 6 } });
  });

  it("is not seen where quick ones ran past the slow ones", async () => {
    const resources = range(10).map((at) => resource(`a_b.c[${at}]`, at / 100, at % 4 === 0 ? 12 : 0.8));
    expect((await reportOf(applyOf(resources))).findings[0].rule).toBe("slow_resource");
  });

  it("is not seen where two branches happen to end together", async () => {
    expect((await reportOf(planOf(three((at) => Math.min(at, 1) * 6)))).findings[0].rule).toBe("slow_resource");
  });

  it.each([
    ["nothing else is known", []],
    ["each waited for its own answer", range(3).map(() => call("POST", 0, 20))],
    ["each slept after its change", range(3).flatMap(() => [call("POST", 0, 0.1), call("GET", 19.9, 20)])],
  ])("is not seen in three that take as long, where %s", async (_, calls) => {
    expect((await reportOf(applyOf(three(), calls))).findings.map(({ rule }) => rule)).toEqual(["slow_resource"]);
  });
});

it("places many reads at the block that has most of their time", async () => {
  const many = range(20).map((at) =>
    resource(`data.a_b.many[${at}]`, 3 + Math.floor(at / 10) * 2, 5 + Math.floor(at / 10) * 2),
  );
  const { findings } = await reportOf(planOf([resource("data.a_b.one", 0, 3), ...many]));
  expect(findings.find(({ rule }) => rule === "refresh").facts.block).toBe("data.a_b.many");
});
