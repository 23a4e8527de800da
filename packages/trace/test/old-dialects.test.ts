// Lines of versions that can no longer be installed, in their own words.
import { expect, it } from "vitest";
import {
  attribute,
  begin,
  done,
  log,
  ms,
  ofType,
  opening,
  resource,
  runOf,
  trace,
  walk,
} from "../../../test/support/traces.ts";

const old = (version, ...lines) =>
  [`[INFO] Terraform version: ${version}`, ...lines]
    .map((line) => (line.startsWith("*") ? `${line}\n` : `2017/01/01 10:00:00 ${line}\n`))
    .join("");
const tree = (name, ...inside) => [
  `[TRACE] [walkApply] Entering eval tree: ${name}`,
  ...inside,
  `[TRACE] [walkApply] Exiting eval tree: ${name}`,
];
const applying = "[DEBUG] Starting graph walk: walkApply";

it("does not give a run of 0.15 the first line of the next", () => {
  const run = (atMs) => [
    [atMs, "DEBUG", "Adding temp file log sink: /tmp/x"],
    [atMs, "INFO", "Terraform version: 0.15.0"],
    ...walk(atMs + 800),
  ];
  expect(ofType(trace(log(run(0), run(86_400_000))), "run").map((span) => Math.round(ms(span)))).toEqual([800, 800]);
});

it("takes no run to overlap one that was told no", () => {
  const declined = log(opening(), walk(1), begin(2, "x_a.one"), done(3, "x_a.one"), [
    [4, "DEBUG", "command: asking for input: x"],
  ]);
  expect(ofType(trace(declined + log(opening(), walk(5))), "run").map((run) => attribute(run, "notes"))).toEqual([
    undefined,
    undefined,
  ]);
});

it.each([
  ["0.6.2", "terraform-provider-aws: panic: out of memory", "aws"],
  ["0.9.4", "[DEBUG] plugin: terraform: file-provisioner (internal) panic: out of memory", "provisioner"],
  ["0.11.11", "[DEBUG] plugin.terraform: panic: out of memory", "provisioner"],
])("reads a plugin's panic in %s", (version, line, provider) => {
  expect(runOf(trace(old(version, applying, line))).events[0].attributes).toMatchObject({
    "exception.message": "out of memory",
    "terraform.provider": provider,
  });
});

it("takes a validation warning of several lines for no error", () => {
  const warning = "[ERROR] root: eval: *terraform.EvalValidateResource, err: Warnings: [x: a name can only";
  expect(attribute(runOf(trace(old("0.9.4", applying, ...tree("x_a.one", warning)))), "result")).toBe("success");
});

it("keeps a destroyed instance a resource, though it expands afterwards", () => {
  const lines = [
    ...tree("x_a.one (destroy)", "[DEBUG] apply: x_a.one: executing Apply"),
    "[DEBUG] vertex 'root.x_a.one (destroy)': expanding/walking dynamic subgraph",
  ];
  expect(attribute(resource(trace(old("0.9.11", applying, ...lines)), "x_a.one"), "action")).toBe("delete");
});

it("knows a debug log of 0.11 by its bare walks, and finds the resource that its error names", () => {
  const error = (node) => `[ERROR] root: eval: *terraform.${node}, err: data.x_a.one: not found`;
  const spans = trace(
    old("0.11.7", "[TRACE] a stray line", applying, error("EvalReadDataApply"), error("EvalSequence")),
  );
  expect(attribute(runOf(spans), "notes")).toContainEqual(expect.stringContaining("at debug level"));
  expect(ofType(spans, "vertex").map(({ name, error: summary }) => [name, summary])).toEqual([
    ["data.x_a.one", "not found"],
  ]);
});
