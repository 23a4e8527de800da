import { expect, it } from "vitest";
import { batchOf, span, traceId } from "../../otlp/test/sample.ts";
import { printable } from "../../service/src/terminal.ts";
import { Summaries } from "../src/summary/summaries.ts";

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

it("lets no name steer the terminal or begin a line", () => {
  expect(printable("a\x1b[2J\n::error::b\x9b\u202e")).toBe("a [2J ::error::b  ");
});
