// What a run is stuck on has one answer. Recorded logs are stopped at many moments, and all who give it are asked.
import { readdirSync } from "node:fs";
import { collectRuns } from "@tfwalk/analysis/run";
import { analyse } from "@tfwalk/present/report";
import { clockOf, openWorkOf } from "@tfwalk/trace";
import { DEFAULT_THRESHOLDS, inspect, startWatch } from "@tfwalk/trace/alerts/watch";
import { expect, it } from "vitest";
import { callText } from "../../../present/src/live/words.ts";
import { describeRun } from "../../src/live/describe.ts";
import { joinSpans } from "../../src/live/join-spans.ts";
import { unsentOf } from "../../src/live/spans.ts";
import { tracing } from "./runs.ts";

const MOMENTS = 20;
const DIRECTORIES = ["examples/estate", "test/fixtures/logs", "test/fixtures/providers", "test/fixtures/scenes"];
const logsIn = (directory) =>
  readdirSync(new URL(`../../../../${directory}`, import.meta.url)).flatMap((file) =>
    file.endsWith(".log.gz") ? `${directory}/${file}` : [],
  );

/** `sent` goes on growing, and in the end is the whole trace. */
function* moments(...directories) {
  for (const file of directories.flatMap(logsIn)) {
    const every = Math.ceil([...tracing(file)].length / MOMENTS);
    const sent = [];
    for (const { run, first, batch } of tracing(file)) {
      sent.push(...batch.spans);
      const { open } = first % every === 0 ? describeRun({ run, heardAtMs: 0 }, 0) : { open: [] };
      if (open.length > 0) yield { run, open, sent, where: `${file}, event ${first}` };
    }
  }
}

/** The alert that a day's silence would raise. */
const stallOf = (run) =>
  inspect(startWatch(run.id, run.context, DEFAULT_THRESHOLDS), openWorkOf(run), clockOf(run) + 86_400e6, "event").find(
    ({ kind }) => kind === "stalled",
  );

it.each(DIRECTORIES)("top, the report and the stall alert give the same last call in %s", async (directory) => {
  const compared = { reported: 0, alerted: 0 };
  for (const { run, open, sent, where } of moments(directory)) {
    const { report } = analyse((await collectRuns([joinSpans(sent, unsentOf({ run }).batch)]))[0], 1, {});
    const stall = stallOf(run);
    for (const item of open) {
      const [reported, namesake] = report.open.filter(({ name }) => name === item.name);
      if (reported && !namesake) {
        const { name: lastCall, open: callOpen, inferred: callInferred } = reported.lastCall ?? {};
        expect(callText({ lastCall, callOpen, callInferred }), `${item.name} in ${where}`).toBe(callText(item));
        if (lastCall) compared.reported++;
      }
      if (item.spanId !== stall?.spanId) continue;
      const [, said] = /, last call (.+?)(?:, \d+ resource|\. Late|$)/.exec(stall.summary) ?? [];
      expect(said?.replace("(still open)", "(open)"), `${item.name} in ${where}`).toBe(callText(item));
      expect(stall.details.call).toBe(item.callInferred ? undefined : item.lastCall);
      if (said) compared.alerted++;
    }
  }
  expect(Math.min(compared.reported, compared.alerted)).toBeGreaterThan(0);
});

it("states no call as a fact that the finished trace gives to another resource", () => {
  const stated = [];
  for (const { run, open, sent, where } of moments(...DIRECTORIES)) {
    for (const { spanId, resourceType, lastCall, callInferred } of open)
      if (resourceType && lastCall && !callInferred)
        stated.push({ spanId, sent, where, ...openWorkOf(run).lastCallOf(spanId) });
  }
  let confirmed = 0;
  for (const { spanId, sent, where, name, line } of stated) {
    let owner = sent.find((span) => span.name === name && span.attributes["terraform.log.line"] === line);
    while (owner && owner.type !== "vertex") owner = sent.find((span) => span.spanId === owner.parentSpanId);
    // A resource that begins a moment later can leave the trace unable to tell.
    if (!owner) continue;
    expect(owner.spanId, `${name} in ${where}`).toBe(spanId);
    confirmed++;
  }
  expect(confirmed).toBeGreaterThan(Math.max(50, 0.9 * stated.length));
});
