import { describe, expect, it } from "vitest";
import { compare } from "../../present/src/diff/compare.ts";
import { renderDiffText } from "../../present/src/diff/render.ts";
import { analyseJob } from "../../present/src/job/analyse-job.ts";
import { renderJobText } from "../../present/src/job/text.ts";
import { analyse } from "../../present/src/report/analyse.ts";
import { renderMarkdown } from "../../present/src/report/markdown.ts";
import { jobOf } from "../src/job/job.ts";
import { collectRuns } from "../src/run/collect.ts";
import { batchOf, init, resource, run, span, vertex, walk } from "./runs.ts";

/** A run of one resource. */
function unit(name, start, end, { after = undefined, command = "apply", attributes = {}, whose = {}, ...rest } = {}) {
  const facts = { "terraform.command": command, "terraform.unit": name, "terraform.unit.after": after, ...attributes };
  const children = rest.children ?? [walk("apply", start, end, [resource(`a_b.${rest.thing ?? name}`, start, end)])];
  const root = run(end, children, facts, {
    name: ["terraform", command, name].filter(Boolean).join(" "),
    parentSpanId: rest.parent,
  });
  return { ...batchOf({ ...root, startUs: span("run", "", start, end).startUs }), resource: whose };
}

async function explain(batches, origin?) {
  const runs = await collectRuns(batches);
  const job = jobOf(runs, origin);
  const analyses = runs.map((each, at) => analyse(each, at + 1));
  return { job: job && analyseJob(job, analyses), reports: analyses.map(({ report }) => report) };
}
const jobFrom = async (batches, origin?) => (await explain(batches, origin)).job;
const pathOf = (job) => job.criticalPath.map((step) => [step.unit, step.durationMs / 1000]);
const costsOf = (job) => job.findings.map((finding) => [finding.kind, finding.unit, finding.stakeMs / 1000]);

function diamond(db, cache, known = true) {
  const after = (...units) => ({ after: known ? units : undefined });
  const joinAt = 2 + Math.max(db, cache);
  return [
    unit("net", 0, 2, after()),
    unit("db", 2, 2 + db, after("net")),
    unit("cache", 2, 2 + cache, after("net")),
    unit("app", joinAt, joinAt + 3, after("db", "cache")),
  ];
}

describe("a job's report", () => {
  it.each([
    ["app", ["resource_failure", "run_failure"]],
    ["net", ["run_failure", "resource_failure"]],
  ])("puts a failure with no reason last only if its unit ran again: %s", async (name, rules) => {
    const attributes = { "terraform.result": "failure" };
    const failing = resource("a_b.c", 2, 9, { attributes: { "terraform.outcome": "error" }, error: "no" });
    const job = await jobFrom([
      unit(name, 0, 0.02, { command: "plan", attributes, children: [] }),
      unit("app", 2, 9, { attributes, children: [walk("apply", 2, 9, [failing])] }),
    ]);
    expect(job.findings.slice(0, 2).map(({ rule }) => rule)).toEqual(rules);
  });

  it.each([true, false])("follows the longer side of a diamond, with the order known: %s", async (known) => {
    const job = await jobFrom(diamond(20, 15, known));
    expect(pathOf(job)).toEqual([
      ["net", 2],
      ["db", 20],
      ["app", 3],
    ]);
    expect(costsOf(job)).toEqual([
      ["slow_resource", "db", 20],
      ["slow_resource", "app", 3],
      ["slow_resource", "net", 2],
    ]);
    expect(job.findings[0].details.join()).toContain(
      `no more than about ${known ? 5 : 8}s: cache (apply) ran beside it`,
    );
    expect([job.orderInferred, /inferred/.test(job.notes.join())]).toEqual([!known, !known]);
  });

  it("takes Terragrunt's word over a run that only happened to end in time", async () => {
    const job = await jobFrom([
      unit("db", 0, 10, { after: [] }),
      unit("other", 0, 10.2, { after: [] }),
      unit("app", 10.4, 20, { after: ["db"] }),
    ]);
    expect(pathOf(job)).toEqual([
      ["db", 10],
      [undefined, 0.4],
      ["app", 9.6],
    ]);
  });

  it.each([[[]], [undefined]])("puts no short init of another unit on the path, where after is %j", async (after) => {
    const errand = { after, command: "init", children: [] };
    const job = await jobFrom([
      unit("mail", 0, 0.016, errand),
      unit("db", 0.2, 0.22, errand),
      unit("mail", 0.5, 1, { after }),
      unit("db", 0.6, 9, { after }),
    ]);
    expect(job.criticalPath.flatMap((step) => step.unit ?? [])).toEqual(["db", "db"]);
  });

  it.each([
    ["a run is still going", [{}, { "terraform.result": "running" }], "running"],
    ["the command's span is missing", [{}, { "terraform.job.command": "deploy.sh" }], "unknown"],
    ["a run failed", [{ "terraform.result": "failure" }, {}], "failure"],
  ])("is no success where %s", async (_, all, result) => {
    const job = await jobFrom(all.map((attributes, at) => unit(`u${at}`, at, at + 1, { attributes })));
    expect(job.result).toBe(result);
  });

  it("follows a destroy backwards", async () => {
    const job = await jobFrom([
      unit("app", 0, 10, { after: ["db"] }),
      unit("other", 0, 10.2, { after: [] }),
      unit("db", 10.4, 20, { after: [] }),
    ]);
    expect(job.criticalPath[0].unit).toBe("app");
  });

  it("says what units lost by waiting their turn", async () => {
    const job = await jobFrom(["a", "b", "c", "d"].map((name, at) => unit(name, at * 10, at * 10 + 10, { after: [] })));
    expect(job.findings.find(({ kind }) => kind === "parallelism")).toMatchObject({
      stakeMs: 30_000,
      advice: { savingMs: 30_000 },
    });
  });

  it("shows a pause, and the wrapped command's own time, as steps with no unit", async () => {
    const script = span("job", "deploy.sh", 0, 21, { "terraform.result": "failure", "process.exit.code": 4 });
    const parent = script.spanId;
    const job = await jobFrom([unit("a", 1, 4, { parent }), unit("b", 16, 20, { parent }), batchOf(script)]);
    expect(pathOf(job)).toEqual([
      [undefined, 1],
      ["a", 3],
      [undefined, 12],
      ["b", 4],
      [undefined, 1],
    ]);
    expect(job.findings.slice(0, 2).map(({ title }) => String(title))).toEqual([
      "deploy.sh failed with exit code 4, though no run of Terraform is known to have gone wrong",
      "12s passed outside any run, between a (apply) and b (apply), 57% of the job",
    ]);
  });

  it("puts first a unit that failed off the path", async () => {
    const job = await jobFrom([
      unit("slow", 0, 30),
      unit("broken", 0, 1, { attributes: { "terraform.result": "failure" } }),
    ]);
    expect([job.result, ...costsOf(job)]).toEqual(["failure", ["failure", "broken", 1], ["slow_resource", "slow", 30]]);
  });

  it("adds up what each of sixteen runs pays again, and fits a screen", async () => {
    const runs = Array.from({ length: 16 }, (_, at) => {
      const [start, end] = [at * 4, at * 4 + 4];
      return unit(`unit${at}`, start, end, {
        children: [walk("apply", start, end, [init("aws", start, end - 1), resource("a_b.c", end - 1, end)])],
      });
    });
    const { job, reports } = await explain(runs);
    expect(job.findings[0]).toMatchObject({ kind: "provider_init", stakeMs: 48_000 });
    const options = { width: 80, color: false };
    expect(renderJobText(job, reports, options).split("\n").length).toBeLessThanOrEqual(33);
    expect(renderJobText(job, reports, { ...options, all: true }).match(/^Run \d+: /gm)).toHaveLength(16);
  });

  it("adds up what a plan and its apply each do, above one longer thing", async () => {
    const slow = (start, ...more) => [
      walk("apply", start, start + 10 + more.length * 14, [resource("a_b.image", start, start + 10), ...more]),
    ];
    const job = await jobFrom(
      [
        unit(undefined, 0, 10, { command: "plan", children: slow(0) }),
        unit(undefined, 10, 34, { children: slow(10, resource("a_b.db", 20, 34, { after: ["a_b.image"] })) }),
      ],
      true,
    );
    expect(job.findings.map(({ span, stakeMs }) => [span.name, stakeMs])).toEqual([
      ["a_b.image", 20_000],
      ["a_b.db", 14_000],
    ]);
    expect(String(job.findings[0].title)).toMatch(
      /^The same cause cost 20s across 2 runs, 59% of the job\. The largest share was in /,
    );
  });

  /** A unit whose resources of 2 s go through ten slots. */
  function queued(name, start, waves, after) {
    const resources = Array.from({ length: waves * 10 }, (_, at) => {
      const from = start + Math.floor(at / 10) * 2;
      return resource(`a_b.c[${at}]`, from, from + 2);
    });
    const end = start + waves * 2;
    return unit(name, start, end, { after, children: [walk("apply", start, end, resources)] });
  }

  it("advises one -parallelism that serves every unit, with what they save together", async () => {
    const job = await jobFrom([queued("net", 0, 2, []), queued("db", 4, 4, ["net"]), queued("app", 4, 3, ["net"])]);
    expect(job.fixes.map(({ savingMs }) => savingMs)).toEqual([expect.closeTo(8000, -2.5)]);
    expect(String(job.fixes[0].text)).toMatch(/^-parallelism=40 would save about 8s/);
    expect(job.findings.map(({ rule }) => rule)).toEqual(["queueing"]);
  });

  it("keeps the advice of each unit, where one rule finds different things in them", async () => {
    const waiting = (name, start, after) => {
      const [middle, end] = [start + 10, start + 20];
      const children = [
        walk("apply", start, end, [
          resource("module.a.a_b.c", start, middle),
          vertex("other", "module.a (close)", middle, middle, { after: ["module.a.a_b.c"] }),
          vertex("other", `module.${name} (expand)`, middle, middle, { after: ["module.a (close)"] }),
          resource(`module.${name}.a_b.c`, middle, end, { after: [`module.${name} (expand)`] }),
        ]),
      ];
      return unit(name, start, end, { after, children });
    };
    const job = await jobFrom([waiting("db", 0, []), waiting("app", 20, ["db"])]);
    expect(job.fixes.map(({ id, savingMs }) => [id, savingMs])).toEqual([
      ["remove_depends_on:module.db", 10_000],
      ["remove_depends_on:module.app", 10_000],
    ]);
  });

  it("follows the longer of two overlapping runs that seem to end together", async () => {
    const attributes = { "terraform.log.overlap": true, "terraform.result": "unknown" };
    const job = await jobFrom([
      unit(undefined, 0, 9, { attributes, thing: "x" }),
      unit(undefined, 5, 9.1, { attributes, thing: "y" }),
    ]);
    expect(job.findings.map(({ span }) => span.name)).toEqual(["a_b.x"]);
  });

  it("says above the findings that runs overlap, and claims no result", async () => {
    const attributes = { "terraform.log.overlap": true, "terraform.result": "unknown" };
    const { job, reports } = await explain([
      unit(undefined, 0, 1, { attributes, thing: "x" }),
      unit(undefined, 1, 9, { attributes, thing: "y" }),
    ]);
    expect(job.result).toBe("unknown");
    for (const text of [renderJobText(job, reports, { width: 200, color: false }), renderMarkdown(reports, job)])
      expect(text).toMatch(/2 runs overlap.*a_b\.y/s);
  });
});

describe("runs are one job", () => {
  const HOUR = 3600;
  const steps = (pause, whose = {}) => [
    unit(undefined, 0, 5, { command: "plan", whose }),
    unit(undefined, 5 + pause, 9 + pause, { whose }),
  ];
  const twice = (pause) => [unit("a", 0, 5), unit("a", 5 + pause, 9 + pause)];

  it.each([
    ["a plan and its apply", steps(120), "oneInput", true],
    ["the same, hours apart in one log", steps(3 * HOUR), "oneInput", false],
    ["the same, in files named together", steps(3 * HOUR), "severalInputs", true],
    ["the same, days apart", steps(50 * HOUR), "severalInputs", false],
    ["the same, with one job's id", steps(50 * HOUR, { "terraform.job.id": "7" }), "oneInput", true],
    ["the same, live at one time", steps(0), "live", false],
    ["the same, live with one job's id", steps(0, { "terraform.job.id": "7" }), "live", true],
    ["an apply that is tried again at once", twice(2), "oneInput", true],
    ["an apply that is tried again minutes later", twice(300), "severalInputs", false],
    [
      "one run and a question for its version",
      [unit(undefined, 0, 1, { command: "version" }), unit("a", 1, 5)],
      "oneInput",
      false,
    ],
  ])("or not: %s", async (_, batches, origin, isJob) => {
    expect((await jobFrom(batches, origin)) !== undefined).toBe(isJob);
  });
});

describe("a diff of two jobs", () => {
  const diffOf = async (before, after, threshold = undefined) =>
    compare(await collectRuns(before), await collectRuns(after), threshold);
  const causesOf = ({ job }) => job.causes.map((cause) => [cause.unit ?? cause.kind, cause.effectMs / 1000]);

  it.each([true, false])("blames only what slowed on the critical path, with the order known: %s", async (known) => {
    const from = (db, cache) => diffOf(diamond(20, 1, known), diamond(db, cache, known));
    expect(causesOf(await from(20, 13))).toEqual([]);
    expect(causesOf(await from(26, 13))).toEqual([["db", 6]]);
    expect(causesOf(await from(20, 22))).toEqual([["cache", 2]]);
    expect(causesOf(await from(12, 1))).toEqual([["db", -8]]);
    expect(renderDiffText(await from(26, 13), { width: 200, color: false })).toContain(
      "not a cause: terraform apply cache +12s",
    );
  });

  it("finds a cause where two units slowed side by side", async () => {
    expect(causesOf(await diffOf(diamond(10, 9), diamond(20, 19)))).toEqual([["db", 10]]);
  });

  it("shows a new pause in the job, and leaves it out of the totals and the threshold", async () => {
    const script = (pause) => [unit("a", 0, 4), unit("b", 4 + pause, 8 + pause)];
    const diff = await diffOf(script(0), script(12), { percent: 10 });
    expect(causesOf(diff)).toEqual([["outside_runs", 12]]);
    expect(diff).toMatchObject({ changeMs: 0, threshold: { exceeded: false }, job: { changeMs: 12_000 } });
  });

  it("does not count against a job the time that only one side's wrapper saw", async () => {
    const script = span("job", "deploy.sh", 0, 30);
    const steps = (parent) => [unit("a", 10, 14, { parent }), unit("b", 14, 18, { parent })];
    expect((await diffOf(steps(undefined), [...steps(script.spanId), batchOf(script)])).job.changeMs).toBe(0);
  });

  it("pairs runs that were saved with no unit by their resources", async () => {
    const saved = [unit(undefined, 0, 9, { thing: "b" }), unit(undefined, 0.1, 4.1, { thing: "a" })];
    const { runs } = await diffOf(saved, [unit("a", 0, 4), unit("b", 0.1, 15.1)]);
    expect(runs.map((each) => [each.unit, each.changeMs])).toEqual([
      ["b", 6000],
      ["a", 0],
    ]);
  });

  it("warns when the sides are different projects, and only then", async () => {
    const of = (project) => [unit(undefined, 0, 4, { whose: { "terraform.project": project } })];
    expect((await diffOf(of("dns"), of("mail"))).warnings.join()).toContain("dns before, and mail after");
    expect((await diffOf(of("dns"), of("dns"))).warnings).toEqual([]);
    expect((await diffOf(of(undefined), of("dns"))).warnings).toEqual([]);
  });
});
