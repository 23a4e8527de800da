// With no exit status, nothing is a success that is not seen to be one.
import { LogReader } from "@tfwalk/log";
import { describe, expect, it } from "vitest";
import {
  attribute,
  begin,
  done,
  fixture,
  log,
  ms,
  ofType,
  opening,
  rows,
  runOf,
  scene,
  settings,
  trace,
  walk,
} from "../../../test/support/traces.ts";
import { Tracer } from "../src/index.ts";

const resultOf = (text, options = {}) => attribute(runOf(trace(text, options)), "result");
const upTo = (text, pattern) => text.slice(0, text.indexOf("\n", text.search(pattern)) + 1);
const before = (text, pattern) => text.slice(0, text.lastIndexOf("\n", text.search(pattern)) + 1);
const boxed = (...lines) => `╷\n${lines.map((line) => `│ ${line}\n`).join("")}╵\n`;
const exit = (exitCode, silentMs = 0) => ({ end: { reason: "exit", exitCode, silentMs } });

function silentAfter(text, context = {}) {
  const reader = new LogReader({ source: "test" });
  const tracer = new Tracer(settings());
  const batches = [...reader.push(Buffer.from(text)), ...reader.heartbeat(3_600_000)];
  const alerts = batches.flatMap((batch) => tracer.feed(batch, { resource: {}, ...context }).notices);
  return [reader.busy ? "busy" : reader.mayBeBusy ? "unsure" : "idle", ...alerts.map(({ kind }) => kind)];
}

describe("a log that stops", () => {
  it.each([
    ["estate.terraform-1.15", /plan calling Plan|apply calling Plan/],
    ["estate.terraform-1.15", /apply calling Apply/],
    ["estate.tofu-1.11", /apply calling Apply/],
    ["estate-debug.terraform-1.15", /apply calling Apply/],
    ["estate-info.terraform-1.15", /apply calling Apply/],
    ["estate.terraform-0.11", /building graph: GraphTypeApply/],
  ])("between the walks of %s, before %s, is no success", (name, line) => {
    expect(["unknown", "incomplete"]).toContain(resultOf(before(fixture(name), line)));
  });

  it.each([
    ["estate-debug.terraform-1.15", /Starting graph walk: walkApply/],
    ["estate-info.terraform-1.15", /apply calling Apply/],
  ])("as the last walk of %s begins is no success", (name, line) => {
    expect(resultOf(upTo(fixture(name), line))).toBe("unknown");
  });

  it("at debug level in the read of another state is no success", () => {
    const text = upTo(fixture("estate-debug.terraform-1.15"), /Starting graph walk: walkPlan/).replaceAll(
      '"apply"',
      '"plan"',
    );
    expect(resultOf(`${text}${/^\S+/m.exec(text.split("\n").at(-2))[0]} [DEBUG] GET http://127.0.0.1/other\n`)).toBe(
      "unknown",
    );
  });

  it("at info level while one provider has not exited is no success", () => {
    const text = fixture("estate-info.terraform-1.15");
    expect([resultOf(text), resultOf(text.replace(/.*\n$/, ""))]).toEqual(["success", "unknown"]);
  });

  it("at debug level in a built-in resource is no success, until the state is saved", () => {
    const text = scene("actions-debug.terraform-1.16");
    const hung = text.replace(/.*State storage.*\n/g, "");
    expect([resultOf(text), resultOf(hung), resultOf(`${hung}Apply complete!\n`)]).toEqual([
      "success",
      "unknown",
      "success",
    ]);
    expect(String(attribute(runOf(trace(hung)), "notes"))).toContain(
      "does not show whether the last operation finished",
    );
    expect([silentAfter(text), silentAfter(hung)]).toEqual([["idle"], ["unsure"]]);
  });

  it("after releasing the state, with its plan still to come, has failed", () => {
    expect(resultOf(scene("no-variable.terraform"))).toBe("failure");
  });

  it("before its first walk may be waiting, unless it has given up", () => {
    const text = scene("no-variable.terraform");
    const waiting = before(text, /starting Plan operation/);
    const activities = [waiting, waiting + boxed("Error: Invalid expression"), text].map((each) => silentAfter(each));
    expect(activities).toEqual([["unsure"], ["idle"], ["idle"]]);
  });
});

it.each([
  ['"fmt"', "Validate"],
  ['"output"', "Plan"],
  ['"validate"', "Plan"],
  ['"plan"', "Apply"],
])("takes no success for %s from another process's %s walk", (command, name) => {
  const spans = trace(rows([...opening('"validate"'), ...opening(command), ...walk(500, {}, name)]));
  expect(ofType(spans, "run").map((run) => [attribute(run, "result"), attribute(run, "log.overlap")])).toEqual([
    ["unknown", true],
    ["unknown", true],
  ]);
});

describe("what Terraform prints", () => {
  const init = (args = '"init"') => log(opening(args), walk(1, {}, "Init"));
  const initialised = "Terraform has been successfully initialized!\n";
  const error = boxed("Error: Failed to query available provider packages");
  const plain = "\nError: Failed to query available provider packages\n\n";
  const json = { "@level": "error", "@module": "terraform.ui", "@timestamp": "2026-01-01T00:00:01Z" };

  it.each([
    ["nothing", "unknown", init()],
    ["its success", "success", init() + initialised],
    ["an error", "failure", init() + error],
    ["a coloured error", "failure", `${init()}\x1b[31m│\x1b[0m \x1b[0m\x1b[1m\x1b[31mError: \x1b[0mFailed\n`],
    ["an error behind a prefix", "failure", (init() + error).replace(/^(?=.)/gm, "2026-01-01T00:00:09.1234567Z ")],
    ["an error without colours", "failure", init('"init", "-no-color"') + plain],
    ["an error as JSON", "failure", `${init()}${JSON.stringify({ ...json, "@message": "Error: Failed" })}\n`],
    ["a warning", "unknown", init() + boxed("Warning: Deprecated")],
    ["an error that a warning quotes", "unknown", init() + boxed("Warning: Check failed", "", "Error: no")],
    ["an error after a warning", "failure", init() + boxed("Warning: Deprecated") + error],
    [
      "a quoted error without colours",
      "unknown",
      `${init('"init", "-no-color"')}\nWarning: It failed\n\nIt said:\nError: no\n`,
    ],
    [
      "an error after a warning without colours",
      "failure",
      `${init('"init", "-no-color"')}\nWarning: Old\n\nIt is.\n${plain}`,
    ],
    ["a runner's error", "unknown", `${init('"init", "-no-color"')}Error: Process completed with exit code 1.\n`],
    ["another program's error", "unknown", init() + plain],
    ["a later command's error", "success", init() + initialised + error],
    ["another command's success", "unknown", `${init()}Apply complete!\n`],
  ])("%s gives an init the result %s", (_, result, text) => {
    expect(resultOf(text)).toBe(result);
  });

  it("fails an apply that has walked, unless it goes on", () => {
    const [first, rest] = [log(opening(), walk(1)), log(begin(5, "x_a.one"), done(9, "x_a.one"))];
    expect([resultOf(first + rest + error), resultOf(first + error + rest)]).toEqual(["failure", "success"]);
  });

  it("is a later command's once the run has walked and released the state", () => {
    expect(resultOf(fixture("estate.terraform-1.15") + error)).toBe("success");
  });

  it("goes to the run of its prefix", () => {
    const prefixed = (name, text) => text.replace(/^(?=.)/gm, `[${name}] `);
    const text = prefixed("a", init()) + prefixed("b", init()) + prefixed("a", error) + prefixed("c", error) + error;
    expect(
      ofType(trace(text), "run")
        .map((run) => attribute(run, "result"))
        .sort(),
    ).toEqual(["failure", "unknown"]);
  });

  it("leaves by the allow-list", () => {
    expect(runOf(trace(init() + boxed('Error: Invalid value "hunter2" for zq81xk'))).error).toMatch(
      /^Invalid value (?!.*(?:hunter2|zq81xk))/,
    );
  });
});

describe("a lock that is refused at once", () => {
  const local = upTo(scene("no-variable.terraform"), /Filesystem: locking/);
  const http = upTo(scene("slow-http.terraform"), /\] LOCK /);
  const waits = (text) => text.replaceAll(/(CLI (?:command )?args: .*)\}/g, '$1, "-lock-timeout=9m"}');
  const printed = boxed("Error: Error acquiring the state lock", "Lock Info:", "  Who:       baker@oven-3");

  it.each([
    ["a local file", local, {}],
    ["an exit status", http, exit(1)],
    ["an exit status after a wait", waits(http), exit(1, 9000)],
    ["the printed error", http + printed, {}],
  ])("fails the run, by %s", (_, text, options) => {
    const spans = trace(text, options);
    const lock = spans.find((span) => attribute(span, "step") === "state_lock");
    expect([attribute(runOf(spans), "result"), attribute(lock, "outcome")]).toEqual(["failure", undefined]);
    expect([lock.error, runOf(spans).error]).toEqual([expect.stringMatching(/lock/), lock.error]);
  });

  it("is no failure while the run may be waiting", () => {
    expect([waits(local), http].map((text) => resultOf(text))).toEqual(["incomplete", "incomplete"]);
  });

  it("names the holder that Terraform printed, but not under --strict", () => {
    const holderOf = (options) => attribute(runOf(trace(http + printed, options)), "lock.holder");
    expect([holderOf({}), holderOf({ strict: true })]).toEqual(["baker@oven-3", undefined]);
  });

  it("pages only for a run that is known to wait", () => {
    expect([silentAfter(http), silentAfter(http, { supervised: true }), silentAfter(waits(http))]).toEqual([
      ["unsure"],
      ["unsure", "state_lock"],
      ["busy", "state_lock"],
    ]);
  });
});

it.each(["cloud", "backend/remote"])("has one step for a run that %s hands to a server, and no stall", (logger) => {
  const text = log(opening(), [
    [100, "INFO", `${logger}: starting Apply operation`],
    [9000, "DEBUG", 'command: asking for input: "\\nDo you want to perform these actions?"'],
  ]);
  const spans = trace(text, exit(0, 51_100));
  expect(ofType(spans, "step").map((span) => [span.name, ms(span)])).toEqual([["remote run", 60_000]]);
  expect([resultOf(text), silentAfter(text, { supervised: true })]).toEqual(["unknown", ["unsure"]]);
});

it.each([
  [boxed("Error: Failed to list the states:", "  Error 403: hunter2"), "Failed to list the states: status 403"],
  [boxed("Error: Failed to query", "", "dial tcp: connection refused"), "Failed to query: connection refused"],
  [boxed("Error: Invalid value", "", "  12:   status = 404"), "Invalid value"],
  [boxed("Error: Invalid value") + boxed("Error: Failed to query", "connection refused"), "Invalid value"],
])("adds to a printed error the cause that its own detail names: %#", (printed, error) => {
  expect(runOf(trace(log(opening('"init"')) + printed)).error).toBe(error);
});
