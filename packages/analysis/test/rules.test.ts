import { readdirSync, readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { wordFinding } from "../../present/src/findings/findings.ts";
import { analyse } from "../../present/src/report/analyse.ts";
import { COST_RULES, FAILURE_RULES, JOB_RULES, LAST_RULES } from "../src/rules/rules.ts";
import { apply, batches, run, runsOf, span } from "./runs.ts";

const RULES = [...FAILURE_RULES, ...COST_RULES, ...LAST_RULES, ...Object.values(JOB_RULES)];
const IDS = RULES.map(({ id }) => id);
const inRepository = (name) => new URL(`../../../${name}`, import.meta.url);

it("has one file for each rule, and names only rules as causes", () => {
  const files = ["", "job"].flatMap((folder) => readdirSync(inRepository(`packages/analysis/src/rules/${folder}`)));
  const others = ["find.ts", "index.ts", "rule.ts", "rules.ts", "job", "shared"];
  expect(files.sort()).toEqual([...others, ...IDS.map((id) => `${id.replaceAll("_", "-")}.ts`)].sort());
  expect(IDS).toEqual(expect.arrayContaining(RULES.flatMap(({ symptomOf = [] }) => symptomOf)));
});

it.each(["findings", "json"])("has every rule in docs/reference/%s.md", (page) => {
  const manual = readFileSync(inRepository(`docs/reference/${page}.md`), "utf8")
    .split("### Rules")
    .at(-1);
  expect(IDS.filter((id) => !manual.includes(`\`${id}\``))).toEqual([]);
});

const GOLDEN = readdirSync(inRepository("test/fixtures/golden"), { recursive: true })
  .filter((file) => file.endsWith(".json"))
  .map((file) => JSON.parse(readFileSync(inRepository(`test/fixtures/golden/${file}`))));

it("words each recorded finding from its JSON alone, as history keeps it", () => {
  const findings = GOLDEN.flatMap(({ runs }) => runs).flatMap(({ findings, durationMs }) =>
    findings.map((finding) => ({ finding, durationMs })),
  );
  expect(findings.length).toBeGreaterThan(100);
  for (const { finding, durationMs } of findings) {
    const { title, details, ...unworded } = finding;
    expect(JSON.parse(JSON.stringify(wordFinding(unworded, durationMs)))).toEqual(finding);
  }
});

it("gives one change one id, whichever rule advises it", async () => {
  const firstOf = async (root) => {
    const [{ rule, advice }] = analyse((await runsOf(root))[0], 1).report.findings;
    return [rule, advice.id];
  };
  expect(await firstOf(apply(40, batches(100, 4, 10)))).toEqual(["queueing", "raise_parallelism"]);
  const edgeless = span("walk", "walk apply", 0, 40, { "terraform.walk": "apply" }, batches(100, 4, 10));
  expect(await firstOf(run(40, [edgeless], { "terraform.log.level": "debug" }))).toEqual([
    "inferred_queue",
    "raise_parallelism",
  ]);
});
