import { expect, it } from "vitest";
import { printable } from "../../host/src/terminal.ts";
import { batchOf, span, traceId } from "../../trace/test/otlp/sample.ts";
import { Summaries } from "../src/summaries.ts";

const lasting = (seconds, type, name, attributes, fields = {}) =>
  span(2, { type, name, attributes, startUs: 0, endUs: seconds * 1e6, ...fields });
const resource = (address, seconds, outcome = "ok", error = undefined) =>
  lasting(seconds, "vertex", address, { "terraform.address": address, "terraform.outcome": outcome }, { error });
const init = (seconds) => lasting(seconds, "provider_init", "init aws", { "terraform.provider": "aws" });
const run = lasting(75, "run", "terraform apply", {
  "terraform.result": "failure",
  "process.exit.code": 1,
  "terraform.notes": ["The log is at debug level."],
});

it("sums up a run when its root arrives, and gives each note once", () => {
  const summaries = new Summaries("https://jaeger.example/trace/{traceId}");
  const work = [resource("a.a", 1), resource("a.b", 9), resource("a.b", 8), resource("a.c", 2), init(3), init(1)];
  expect(summaries.add(batchOf(work))).toEqual([]);
  expect(summaries.add(batchOf([resource("a.d", 4, "error", "no such zone"), run]))).toEqual([
    "terraform apply: failure (exit 1), 1m 15s",
    "  failed         a.d: no such zone",
    "  slowest        a.b 9s, a.d 4s, a.c 2s",
    "  provider init  aws 4s in 2 launches (longest 3s)",
    "  note           The log is at debug level.",
    `  trace          https://jaeger.example/trace/${traceId}`,
  ]);
  expect(summaries.add(batchOf([run]))).toHaveLength(2);
});

const step = (kind, seconds, attributes = {}, fields = {}) =>
  lasting(seconds, "step", kind.replace("_", " "), { "terraform.step": kind, ...attributes }, fields);
const ended = (result, seconds, error) =>
  lasting(seconds, "run", "terraform", { "terraform.result": result }, { error });
const rows = (...spans) =>
  new Summaries()
    .add(batchOf(spans))
    .slice(1, -1)
    .map((line) => line.trim().replace(/ +/g, " "));

it("tells slow work on the state, against the run without its prompts", () => {
  const steps = [step("state_read", 0.2), step("state_save", 2), step("state_save", 1)];
  expect(rows(...steps, ended("success", 600))).toEqual([]);
  expect(rows(...steps, step("approval", 570, { "terraform.inferred": true }), ended("success", 600))).toEqual([
    "state save 3s in 2 saves (longest 2s)",
    "at a prompt likely approval 9m 30s",
  ]);
});

it("tells a failed save beside a resource's error, and that error once", () => {
  const attributes = { "terraform.vertex.kind": "expand", "terraform.outcome": "error" };
  const expand = lasting(0, "vertex", "a.b (expand)", attributes, { error: "denied" });
  const save = step("state_save", 0, {}, { error: "HTTP 500" });
  expect(rows(resource("a.b", 0, "error", "denied"), expand, save, ended("failure", 9, "denied"))).toEqual([
    "failed a.b: denied",
    "failed state save: HTTP 500",
  ]);
});

it("names a save that had not ended, and no error that a passing test expected", () => {
  const save = step("state_save", 0, { "terraform.outcome": "unfinished" });
  expect(rows(save, ended("incomplete", 9))).toEqual(["unfinished state save"]);
  expect(rows(resource("a.b", 0, "error", "expected"), ended("success", 9))).toEqual([]);
});

it("names no culprit where the log cannot tell", () => {
  const either = (address, seconds) =>
    lasting(seconds, "vertex", address, { "terraform.address": address, "terraform.one_of": ["b.b", "a.a"] });
  expect(rows(either("a.a", 6), either("b.b", 0.1), resource("c.c", 1), ended("success", 9))).toEqual([
    "slowest one of a.a or b.b 6s, c.c 1s",
  ]);
});

it("lets no name steer the terminal or begin a line", () => {
  expect(printable("a\x1b[2J\n::error::b\x9b\u202e")).toBe("a [2J ::error::b  ");
});

it("tells of a child, a connection and the processor only where they took much of the run", () => {
  const child = (name, seconds, spanId, parentSpanId) =>
    lasting(seconds, "process", name, {}, { spanId, parentSpanId });
  const connection = (state, port) => ({
    name: "connection",
    timeUs: 0,
    attributes: {
      "terraform.connection.state": state,
      "terraform.provider": "aws",
      "network.peer.address": "::1",
      "network.peer.port": port,
      "terraform.usage.duration_ms": 8000,
    },
  });
  const runOf = (seconds) =>
    rows(
      child("get-token.sh", 9, "inner", "shell"),
      child("sh", 9, "shell", "call"),
      child("agent", 19, "loose", "walk"),
      lasting(19, "walk", "walk plan", {}, { spanId: "walk" }),
      lasting(
        seconds,
        "run",
        "terraform",
        { "terraform.usage.bound_ms": 9000, "terraform.usage.cores": 0.5, "terraform.usage.quota": true },
        { events: [connection("connecting", 443), connection("unanswered", 80), connection("open", 22)] },
      ),
    );
  expect(runOf(20)).toEqual([
    "child get-token.sh ran for 9s",
    "connection aws could not connect to [::1]:443 for 8s",
    "connection aws had no answer from [::1]:80 for 8s",
    "processor short of processor time for 9s, on a quota of 0.5 cores",
  ]);
  expect(runOf(60)).toEqual([]);
});
