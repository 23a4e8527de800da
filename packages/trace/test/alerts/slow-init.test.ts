import { expect, it } from "vitest";
import { standingIn } from "../../src/alerts/watch.ts";
import { scene, TRACE_ID, us } from "./scene.ts";

const AWS = { "terraform.provider": "aws" };
const FAR = { ...AWS, "terraform.provider.alias": "far" };
const starting = (spanId, from, rest) => ({
  inits: [{ spanId, provider: "aws", phase: "launch", startUs: us(from), ...rest }],
});

function finishLaunch(run, id, from, to, attributes = AWS) {
  run.finish(
    "provider_phase",
    `${id}-launch`,
    from,
    to,
    { "terraform.provider.phase": "launch" },
    { parentSpanId: id },
  );
  return run.finish("provider_init", id, from, to, attributes);
}

it("fires from a heartbeat as the threshold passes, and says who, what and where", () => {
  const run = scene(
    {},
    {
      "host.name": "runner-1",
      "cicd.pipeline.name": "deploy",
      "cicd.pipeline.task.name": "apply",
      "cicd.pipeline.run.id": "7",
    },
  );
  const call = { name: "STS.GetCallerIdentity", startUs: us(2), open: true };
  const open = { ...starting("i", 1, { alias: "far", phase: "configure", call }), workspace: "prod" };
  run.heartbeat(15.9, open);
  expect(run.notices).toEqual([]);
  run.heartbeat(16.1, open);
  run.heartbeat(17, open);
  expect(run.notices).toMatchObject([
    {
      kind: "slow_provider_init",
      summary: "Provider aws.far is not ready after 15s: in configure, waiting on STS.GetCallerIdentity",
      details: { provider: "aws", alias: "far", phase: "configure", call: "STS.GetCallerIdentity" },
      place: { workspace: "prod", host: "runner-1", ciJob: "deploy / apply #7" },
      firedUs: us(16),
      traceId: TRACE_ID,
    },
  ]);
});

it("holds each provider to its own threshold", () => {
  const run = scene({ slowInitMs: 2000, slowInitMsByProvider: { aws: 30_000 } });
  const inits = [...starting("a", 0).inits, ...starting("b", 0, { provider: "constructor" }).inits];
  run.heartbeat(29, { inits });
  expect(run.notices.map((n) => n.details.provider)).toEqual(["constructor"]);
  run.heartbeat(30, { inits });
  expect(run.notices.map((n) => n.details.provider)).toEqual(["constructor", "aws"]);
});

it("shows a viewer that a provider is ready, while its alert still fires", () => {
  const run = scene();
  const shown = () => standingIn(run.watch()).map(({ summary }) => summary);
  run.heartbeat(16, starting("i", 0));
  expect(shown()).toEqual(["Provider aws is not ready after 15s: in launch"]);
  finishLaunch(run, "i", 0, 20);
  expect(shown()).toEqual(["Provider aws was ready after 20s"]);
  run.heartbeat(35);
  expect(shown()).toEqual([]);
});

it("tells once of a provider that is relaunched for each walk and alias, and marks every launch", () => {
  const run = scene();
  const spans = [AWS, AWS, FAR].map((attributes, n) => {
    run.heartbeat(n * 21 + 16, starting(`i${n}`, n * 21, { alias: attributes["terraform.provider.alias"] }));
    return finishLaunch(run, `i${n}`, n * 21, n * 21 + 20, attributes);
  });
  run.heartbeat(76);
  expect(run.notices).toHaveLength(1);
  run.heartbeat(77);
  run.heartbeat(120, starting("late", 100));
  spans.push(finishLaunch(run, "late", 100, 125));
  run.finish("run", "run", 0, 130);

  expect(run.told()).toEqual([
    "firing: Provider aws is not ready after 15s: in launch",
    "resolved: Provider aws.far was ready after 20s (3 slow starts, the longest 20s)",
  ]);
  expect(run.notices[1].alertId).toBe(run.notices[0].alertId);
  expect(spans.map((span) => span.events.length)).toEqual([1, 1, 1, 1]);
});

it("gives a span the same event whenever the slowness was noticed", () => {
  const eventsWith = (heartbeat) => {
    const run = scene();
    heartbeat?.(run);
    run.finish("provider_phase", "l", 0, 1, { "terraform.provider.phase": "launch" }, { parentSpanId: "i" });
    run.finish("http", "IAM.GetUser", 1, 2, {}, { parentSpanId: "c" });
    run.finish("http", "STS.GetCallerIdentity", 2, 19, {}, { parentSpanId: "c" });
    run.finish("provider_phase", "c", 1, 20, { "terraform.provider.phase": "configure" }, { parentSpanId: "i" });
    const { events } = run.finish("provider_init", "i", 0, 20, FAR);
    expect(run.notices).toHaveLength(1);
    return events;
  };
  const events = eventsWith();
  expect(eventsWith((run) => run.heartbeat(15.7, starting("i", 0, { phase: "configure", alias: "far" })))).toEqual(
    events,
  );
  expect(events).toMatchObject([
    {
      name: "terraform.alert.slow_provider_init",
      timeUs: us(15),
      attributes: { ...FAR, "terraform.provider.phase": "configure", "terraform.alert.call": "STS.GetCallerIdentity" },
    },
  ]);
});

it("does not call a provider ready that never was", () => {
  const run = scene();
  finishLaunch(run, "i", 0, 60, { ...AWS, "terraform.outcome": "unfinished" });
  run.finish("run", "run", 0, 60);
  expect(run.told()[1]).toBe("resolved: Provider aws was left unfinished after 1m");
});

it("says nothing of a launch that names no provider", () => {
  const run = scene();
  run.heartbeat(100, starting("i", 0, { provider: undefined }));
  expect(run.notices).toEqual([]);
});

it("keeps nothing of quick starts and their calls", () => {
  const run = scene();
  run.finish("http", "h", 0, 1, {}, { parentSpanId: "i-launch" });
  expect(finishLaunch(run, "i", 0, 14).events).toEqual([]);
  expect(run.notices).toEqual([]);
  expect(run.watch().inits).toEqual(scene().watch().inits);
});

it("tells of at most 100 alerts in a run, and resolves each of them", () => {
  const run = scene();
  for (let n = 0; n < 120; n++) finishLaunch(run, `i${n}`, 0, 20, { "terraform.provider": `p${n}` });
  run.finish("run", "run", 0, 20);
  expect(run.notices.map((n) => n.status)).toEqual([...Array(100).fill("firing"), ...Array(100).fill("resolved")]);
});

it("says what the provider's processes wait for, and marks its span the same without a heartbeat", () => {
  const waitingFor = { on: "connecting", address: "10.0.0.7", port: 443 };
  const open = {
    ...starting("i", 1, { phase: "configure" }),
    waitOf: (_, atUs) => (atUs === us(16) ? waitingFor : undefined),
  };
  const [live, replayed] = [scene(), scene()];
  live.heartbeat(16.5, open);
  expect(live.notices).toMatchObject([
    {
      summary: "Provider aws is not ready after 15s: in configure, cannot connect to 10.0.0.7:443",
      details: { waitingFor },
    },
  ]);
  const [first, second] = [live, replayed].map((run) => {
    run.event(20, open);
    return finishLaunch(run, "i", 1, 20).events;
  });
  expect(first).toEqual(second);
  expect(first[0].attributes["terraform.alert.summary"]).toContain("cannot connect to 10.0.0.7:443");
});
