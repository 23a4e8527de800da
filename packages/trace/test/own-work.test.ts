// What Terraform itself has under way, in a log that is being followed.

import { LogReader } from "@tfwalk/log";
import { expect, it } from "vitest";
import { log, opening, scene, sceneNames } from "../../../test/support/traces.ts";
import { DEFAULT_THRESHOLDS } from "../src/alerts/thresholds.ts";
import { Tracer } from "../src/index.ts";

const upTo = (text, pattern) => text.slice(0, text.indexOf("\n", text.search(pattern)) + 1);

/** Reads the text, and then nothing for an hour. */
function silentAfter(text, context = {}, silentMs = 3_600_000) {
  const reader = new LogReader({ source: "test" });
  const tracer = new Tracer({ detail: "auto", thresholds: DEFAULT_THRESHOLDS });
  const batches = [...reader.push(Buffer.from(text)), ...reader.heartbeat(silentMs)];
  const notices = batches.flatMap((batch) => tracer.feed(batch, { resource: {}, ...context }).notices);
  return {
    activity: reader.busy ? "busy" : reader.mayBeBusy ? "unsure" : "idle",
    alerts: notices.map(({ summary }) => summary),
  };
}

const download = log(opening('"init"'), [
  [10, "TRACE", "providercache.Dir.InstallPackage: installing a.test/b/oven v1.0.0 from x"],
]);

it.each([
  ["read state", upTo(scene("slow-http.terraform"), /\] GET /)],
  ["save state", upTo(scene("slow-http.terraform"), /\] POST /)],
  ["save state", upTo(scene("refused-http-debug.terraform"), /\] POST /)],
  ["save state", upTo(scene("slow-s3.terraform"), /Request Sent.*key=canary-key .*PutObject/)],
  ["read state", upTo(scene("init-s3.terraform"), /Request Sent.*HeadObject/)],
  ["read state", upTo(scene("init-http.tofu"), /\] GET /)],
  ["build graph plan", upTo(scene("slow-http.tofu"), /Building and walking plan/)],
  ["install provider oven", download],
])("keeps a run open, and stalls on: %s", (name, text) => {
  expect(silentAfter(text)).toEqual({
    activity: "busy",
    alerts: [expect.stringMatching(`^Stuck on ${name}: no progress for 5m`)],
  });
});

// A provider that never starts is worth an alert.
it.each(sceneNames.filter((name) => name !== "mute-provider.terraform"))("pages nobody after all of %s", (name) => {
  const unsure = /^(?:no-lock|slow-gcs|init-http|prompts-info|refused-http-info)\.terraform$/.test(name);
  // A refused lock may be asked for again, so the wait for it lasts until the tailer ends the idle run.
  const silentMs = /^locked-(?:http|s3)/.test(name) ? 30_000 : undefined;
  expect(silentAfter(scene(name), {}, silentMs)).toEqual({ activity: unsure ? "unsure" : "idle", alerts: [] });
});

it("pages nobody after S3 has accepted a save with no lock to release", () => {
  const text = upTo(scene("slow-s3.tofu"), /Response Received.*key=canary-key .*PutObject/);
  expect(silentAfter(text)).toEqual({ activity: "idle", alerts: [] });
});

it.each([
  ["refused-http-debug.terraform", /\] LOCK /, "unsure"],
  ["slow-s3-info.terraform", /Attempting to lock/, "idle"],
])("lets %s end at a lock whose refusal would not be logged", (name, line, activity) => {
  expect(silentAfter(upTo(scene(name), line))).toEqual({ activity, alerts: [] });
});

it("pages nobody at debug level for a module that may have been there already", () => {
  const text = log(opening('"init"'), [[10, "DEBUG", "Module installer: begin oven"]]);
  expect(silentAfter(text.replace(/.*\[TRACE\].*\n/g, ""))).toEqual({ activity: "unsure", alerts: [] });
});

it.each(["slow-s3.terraform", "slow-s3.tofu"])(
  "gives the same events for %s with a pause after each record",
  (name) => {
    const eventsOf = (pause) => {
      const reader = new LogReader({ source: "test" });
      const batches = scene(name)
        .split(/^(?=20\d\d-)/m)
        .flatMap((record) => [...reader.push(Buffer.from(record)), ...(pause ? reader.heartbeat(1000) : [])]);
      return [...batches, ...reader.finish()].flatMap(({ events }) => events);
    };
    expect(eventsOf(true)).toEqual(eventsOf(false));
  },
);

it("stalls on a save that nothing would follow, if the process is known to be there", () => {
  expect(silentAfter(scene("no-lock.terraform"), { supervised: true }).alerts).toEqual([
    "Stuck on save state: no progress for 5m, last call POST state (still open)",
  ]);
});

it("never stalls at a prompt for a variable", () => {
  expect(silentAfter(upTo(scene("prompts.terraform"), /asking for input/), { supervised: true })).toEqual({
    activity: "busy",
    alerts: [],
  });
});
