// Open work and spans for the watch, with times in seconds from the run's start.
import { DEFAULT_THRESHOLDS, finish, inspect, startWatch } from "../../src/alerts/watch.ts";

export const us = (seconds) => 1_700_000_000_000_000 + Math.round(seconds * 1e6);
export const TRACE_ID = "a".repeat(32);

export function scene(thresholds = {}, resource = {}) {
  let watch = startWatch("f".repeat(32), { resource }, { ...DEFAULT_THRESHOLDS, ...thresholds });
  const notices = [];
  const look = (cause) => (seconds, open) => {
    const idle = {
      inits: [],
      working: [],
      awaitingInput: false,
      lastProgressUs: us(0),
      waitOf() {},
      repliesTo() {},
      memoryKills: { timesUs: [], countedUs: 0 },
    };
    const work = { runSpanId: "run", traceId: TRACE_ID, startUs: us(0), exceptions: [], ...idle, ...open };
    work.lastCallOf = (id) => work.working.find(({ spanId }) => spanId === id)?.lastCall;
    notices.push(...inspect(watch, work, us(seconds), cause));
    // Whatever the watch knows must survive a checkpoint.
    watch = structuredClone(watch);
  };
  const event = look("event");
  event(0);
  return {
    notices,
    watch: () => watch,
    told: () => notices.map(({ status, summary }) => `${status}: ${summary}`),
    event,
    heartbeat: look("heartbeat"),
    finish(type, spanId, from, to, attributes = {}, rest = {}) {
      const times = { startUs: us(from), endUs: us(to) };
      const span = {
        traceId: TRACE_ID,
        spanId,
        name: spanId,
        type,
        ...times,
        attributes,
        events: [],
        links: [],
        ...rest,
      };
      notices.push(...finish(watch, span));
      watch = structuredClone(watch);
      return span;
    },
  };
}

export const notice = (changes = {}) => ({
  alertId: "run1:stalled:v",
  kind: "stalled",
  status: "firing",
  summary: "Stuck on aws_db_instance.main",
  details: { vertex: "aws_db_instance.main", blocked: 2, thresholdMs: 300_000 },
  place: { workspace: "prod", host: "runner-1", ciJob: "deploy #7", ciUrl: "https://ci.example/7" },
  firedUs: us(300),
  runId: "run1",
  traceId: TRACE_ID,
  spanId: "v",
  silentMs: 0,
  ...changes,
});
