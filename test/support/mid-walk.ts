// The samples of test/fixtures/formats/record-mid-walk.mjs.
import { readdirSync, readFileSync } from "node:fs";
import { brotliDecompressSync } from "node:zlib";

const formats = new URL("../fixtures/formats/", import.meta.url);

export const MID_WALK_SAMPLES = readdirSync(formats, { recursive: true })
  .filter((file) => /-mid-walk\W.*\.json\.br$/.test(file))
  .sort();

export function midWalkSample(file) {
  const sample = JSON.parse(brotliDecompressSync(readFileSync(new URL(file, formats))));
  const until = (stop, field) => sample.stops.slice(0, stop + 1).flatMap((each) => each[field]);
  return {
    ...sample,
    log: Buffer.from(sample.log),
    edition: Number(sample.stops[0].checkpoint.edition ?? 1),
    /** What that build had written to the topics, or told the webhook, by a stop. By default, the last. */
    records: (stop = sample.stops.length) => until(stop, "records"),
    spanRecords: (stop = sample.stops.length) => until(stop, "spans"),
    spans: (stop = sample.stops.length) => until(stop, "spans").flatMap((value) => JSON.parse(value).spans),
    notices: (stop = sample.stops.length) => until(stop, "notices"),
  };
}

/** What makes spans one tree, and the same tree. */
export const skeletonOf = (spans) =>
  spans.map(({ spanId, parentSpanId = "", name }) => `${spanId} under ${parentSpanId}: ${name}`).sort();
