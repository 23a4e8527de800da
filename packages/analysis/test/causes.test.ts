import { expect, it } from "vitest";
import { compare } from "../../present/src/diff/compare.ts";
import { gitlabAnnotations, renderGithubAnnotations } from "../../present/src/report/annotations.ts";
import { renderText } from "../../present/src/report/text.ts";
import {
  analysisOf,
  apply,
  at,
  batches,
  http,
  reportOf,
  resource,
  rpc,
  run,
  runsOf,
  span,
  step,
  vertex,
  walk,
} from "./runs.ts";

const firstOf = async (root) => (await reportOf(root)).findings[0];
const textOf = ({ title, details, advice }) => [title, ...details, advice?.text].join(" ");
const plan = (end, vertices, attributes = {}) =>
  run(end, [walk("plan", 0, end, vertices)], { "terraform.command": "plan", ...attributes });
const UNFINISHED = { "terraform.outcome": "unfinished" };

/** Thirty instant resources in ten slots, each of which then waits its turn to write the state for a second. */
function savingRun() {
  const resources = Array.from({ length: 30 }, (_, index) => {
    const start = Math.max(0, index - 9);
    return resource(`a_b.c[${index}]`, start, start, {
      attributes: { "terraform.saving_ms": (index + 1 - start) * 1000 },
    });
  });
  const saves = resources.map((_, index) => step("state_save", index, index + 1, { "terraform.backend": "local" }));
  return apply(30, [...resources, ...saves]);
}

it("blames saves that fill a walk, and promises nothing from more slots", async () => {
  const report = await reportOf(savingRun(), [30]);
  expect(report.findings.map(({ title }) => title)).toEqual(["Saving the state took 30s, 100% of the run"]);
  expect(report.findings[0].advice.text).toContain("up to 30s");
  expect(report.whatIf[0].runMs).toBe(30_000);
  expect(report.wallTimePartsMs.stateSave).toBe(30_000);
});

it("adds up reads and saves, and keeps a save out of the resource that it held up", async () => {
  const remote = { "terraform.backend": "http" };
  const estate = (save) =>
    run(21 + 2 * save, [
      step("state_read", 0, 5, remote),
      step("state_read", 5, 10, remote),
      walk("apply", 10, 21 + save, [
        resource("a_b.c", 10, 21, { attributes: { "terraform.saving_ms": save * 1000 } }),
        step("state_save", 21, 21 + save, remote),
      ]),
      step("state_save", 21 + save, 21 + 2 * save, remote),
    ]);
  const { findings, walks } = await reportOf(estate(14));
  expect(findings.map(({ title }) => title)).toEqual([
    "Reading and saving the state took 38s, 78% of the run",
    "a_b.c took 11s to create, 22% of the run",
  ]);
  expect(walks[0].criticalPath).toMatchObject([{ workMs: 11_000, savingMs: 14_000 }]);
  const { causes } = compare(await runsOf(estate(0)), await runsOf(estate(14))).runs[0];
  expect(causes).toMatchObject([{ name: "saving state", effectMs: 28_000 }]);
});

it("names an expensive local, in the report and in a diff", async () => {
  const estate = (seconds) =>
    plan(seconds + 1, [
      vertex("other", "local.peers", 0, seconds),
      resource("a_b.c", seconds, seconds + 1, { after: ["local.peers"] }),
    ]);
  const { findings, walks } = await reportOf(estate(9));
  expect(findings[0]).toMatchObject({
    title: "Evaluating local.peers took 9s, 90% of the run",
    advice: { savingMs: 9000 },
  });
  expect(walks[0].criticalPath).toMatchObject([{ kind: "evaluation" }, { queuedMs: 0 }]);
  const { causes } = compare(await runsOf(estate(0)), await runsOf(estate(9))).runs[0];
  expect(causes).toMatchObject([{ kind: "evaluation", name: "local.peers", effectMs: 9000 }]);
});

it("names the transform of a slow graph, and the module that makes it large", async () => {
  const variables = Array.from({ length: 600 }, (_, index) => vertex("other", `module.team.var.v${index}`, 8, 8));
  const transform = { "terraform.graph.transform": "Reduction", "terraform.graph.transform_ms": 7000 };
  const text = textOf(await firstOf(run(8, [step("graph_build", 0, 8, transform), walk("plan", 8, 8, variables)])));
  expect(text).toMatch(/^Building the graph took 8s.*Reduction, with 7s.*module\.team has 600/);
});

it("blames a deferred read only for what was replaced or updated after it", async () => {
  const read = (start, attributes = {}) =>
    resource("data.a_b.image", start, start, { attributes: { "terraform.action": "read", ...attributes } });
  const estate = (replaced) =>
    run(13, [
      walk("plan", 0, 1, [read(0, { "terraform.deferred": "dependency" })]),
      walk("apply", 1, 13, [
        ...(replaced
          ? [
              {
                ...resource("a_b.vm", 1, 1, { attributes: { "terraform.action": "delete" } }),
                name: "a_b.vm (destroy)",
              },
            ]
          : []),
        read(1),
        resource("a_b.vm", 1, 13, { after: ["data.a_b.image"] }),
      ]),
    ]);
  expect((await firstOf(estate(true))).title).toMatch(
    /^data\.a_b\.image was deferred .* may be why a_b\.vm was replaced/,
  );
  expect((await firstOf(estate(false))).kind).toBe("slow_resource");
});

it("names the refresh of many resources, with its call, above the queue that it makes", async () => {
  const reading = (start) => ({
    children: [
      span("rpc", "ReadResource", start, start + 2, { "terraform.provider": "aws" }, [
        http("SSM.Get", start, start + 2),
      ]),
    ],
  });
  const { findings } = await reportOf(plan(20, batches(100, 2, 10, reading)));
  expect(findings.map(({ kind }) => kind)).toEqual(["refresh", "parallelism"]);
  expect(textOf(findings[0])).toMatch(/^Refreshing 100 resources of type aws_thing.*SSM\.Get.*-refresh=false/);
});

it("tells failing calls from polling, and ranks them above the resource", async () => {
  const answered = (...statuses) =>
    apply(31, [
      resource("aws_a.b", 0, 31, {
        children: [
          rpc(
            "aws",
            0,
            31,
            statuses.map((status, index) =>
              http("A.Put", index * 10, index * 10 + 1, { "http.response.status_code": status }),
            ),
          ),
        ],
      }),
    ]);
  expect(textOf(await firstOf(answered(500, 500, 500, 200)))).toMatch(
    /^API calls that failed.* cost 30s A\.Put was answered 500 on 3 attempts/,
  );
  expect(textOf(await firstOf(answered(200, 200, 200, 200)))).toMatch(
    /^aws_a\.b took 31s.*called A\.Put 4 times while it waited/,
  );
});

it("calls time that it cannot explain that, with its place in the log", async () => {
  const attributes = { "terraform.silence_ms": 9000, "terraform.log.line": 1234 };
  const events = [{ name: "silence", timeUs: at(1), attributes }];
  expect(await firstOf(run(10, [walk("apply", 0, 1, [resource("a_b.c", 0, 1)])], {}, { events }))).toMatchObject({
    title: "The log does not explain 9s after the apply phase, 90% of the run",
    details: ["The log is silent for 9s before line 1234."],
  });
});

it("names a hang outside any resource, and a save that failed", async () => {
  const download = step("provider_install", 5, 5, { ...UNFINISHED, "terraform.provider": "random" });
  expect((await firstOf(run(5, [download], { "terraform.result": "incomplete" }))).title).toBe(
    "The run was still downloading the random provider when the log ended",
  );
  const save = { ...step("state_save", 0, 35), error: "refused" };
  expect((await firstOf(run(35, [save], { "terraform.result": "failure" }))).title).toContain("saving the state");
});

it("tells a variable's prompt from approval, and keeps both out of a diff", async () => {
  const asking = (seconds) =>
    run(seconds, [step("variable_prompt", 0, seconds, { "terraform.variable": "var.region" })]);
  expect(textOf(await firstOf(asking(60)))).toMatch(/^Waiting at the prompt for var\.region.*-input=false/);
  expect((await reportOf(asking(60))).wallTimePartsMs.variablePrompt).toBe(60_000);
  expect(compare(await runsOf(asking(1)), await runsOf(asking(60))).verdict).toBe("same");
});

it("says one of these where the log cannot tell", async () => {
  const attributes = { "terraform.one_of": ["a_b.x", "a_b.y"] };
  expect((await firstOf(apply(6, [resource("a_b.x", 0, 6, { attributes })]))).title).toMatch(
    /^One of these took 6s.*: a_b\.x, a_b\.y$/,
  );
});

it("counts an error once with its block's own vertex", async () => {
  const failed = (name) => ({
    ...span("vertex", name, 1, 1, { "terraform.outcome": "error" }),
    error: "Invalid index",
  });
  const root = plan(1, [failed("local.sizes"), failed("local.sizes (expand)")], { "terraform.result": "failure" });
  expect((await firstOf(root)).title).toBe("local.sizes failed: Invalid index");
});

it("says that a slow provider's requests were not read, unless it makes none", async () => {
  const notesOf = async (address, children = []) =>
    (await reportOf(apply(60, [resource(address, 0, 60, { children })]))).notes;
  expect((await notesOf("barn_host.a")).join()).toContain("barn provider was slow, but tfwalk found none");
  expect(await notesOf("time_sleep.a")).toEqual([]);
  expect(await notesOf("barn_host.a", [step("provisioner", 1, 60)])).toEqual([]);
  expect(await notesOf("barn_host.a", [http("GET barn", 0, 1, { "terraform.provider": "barn" })])).toEqual([]);
});

it("lists no attempt as open that another followed", async () => {
  const attempts = [http("A.Put", 0, 5, UNFINISHED), http("A.Put", 5, 9, UNFINISHED)];
  const { open } = await reportOf(run(9, attempts, { "terraform.result": "incomplete" }));
  expect(open).toMatchObject([{ startMs: 5000 }]);
});

it("shows only the tables that bear on the findings, and none of -parallelism for init", async () => {
  const text = async (root, all = false) =>
    renderText([(await analysisOf(root)).report], { width: 110, color: false, all });
  expect(await text(savingRun())).not.toContain("What if");
  expect(await text(savingRun(), true)).toContain("What if");
  const init = run(3, [walk("init", 0, 3, [vertex("other", "module.a", 0, 3)])], { "terraform.command": "init" });
  expect(await text(init, true)).not.toContain("-parallelism");
});

it("keeps a name in an annotation from ending or forging it", async () => {
  const attributes = { "code.file.path": "a,b:c.tf", "code.line.number": 3 };
  const estate = (seconds) => apply(seconds, [resource('a_b.c["%0A::error::x"]', 0, seconds, { attributes })]);
  const [{ report }, { report: later }] = [await analysisOf(estate(9)), await analysisOf(estate(20))];
  expect(renderGithubAnnotations([report], "live")).toBe(
    '::notice file=live/a%2Cb%3Ac.tf,line=3,title=tfwalk%3A terraform apply::a_b.c["%250A::error::x"] took 9s to create, 100%25 of the run.\n',
  );
  expect(renderGithubAnnotations([report], "../outside")).not.toContain("file=");
  const fingerprints = (...reports) => gitlabAnnotations(reports, "").map(({ fingerprint }) => fingerprint);
  expect(fingerprints(report)).toEqual(fingerprints(later));
  expect(new Set(fingerprints(report, later)).size).toBe(2);
});
