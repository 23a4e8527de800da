import { DEFAULT_THRESHOLDS } from "@tfwalk/alerts/watch";
import { Tracer } from "@tfwalk/engine";
import { LogReader } from "@tfwalk/tflog";
import { collectRuns } from "../src/index.ts";

export function runsIn(bytes) {
  const reader = new LogReader({ source: "test", salt: "test" });
  const tracer = new Tracer({ detail: "full", thresholds: DEFAULT_THRESHOLDS });
  const events = [...reader.push(bytes), ...reader.finish()];
  return collectRuns(events.map((batch) => tracer.feed(batch, { resource: {} }).batch));
}
