// The questions about a large stored run, and a report at the limit of spans.
import { appendFileSync, cpSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { median } from "d3-array";
import { megabytes, type Row, seconds } from "./pipeline-support.ts";
import { inTurns, ratio } from "./timing.ts";
import { usageOf } from "./usage.ts";

/** Of the large log's run. Together they have just under 1,000,000 spans. */
const COPIES = 22;

export async function measure({ tfwalk, large, directory, env }): Promise<Row[]> {
  const [traced, state, one, many] = ["traced", "asked", "one.jsonl", "many.jsonl"].map((name) =>
    path.join(directory, name),
  );
  const options = { directory, cwd: directory, env: { ...env, TFWALK_STATE: state } };
  await usageOf([tfwalk, "trace", large, "--state", traced, "--out", one], options);

  const questions: [work: string, args: string[], mostTimes?: number][] = [
    ["report", ["report"], 2],
    ["report --html", ["report", "--html", "-"]],
    ["diff with itself", ["diff", "latest", "latest"]],
    ["The first runs", ["runs"]],
  ];
  const count = [fileURLToPath(new URL("count-lines.mjs", import.meta.url)), large];
  const usages = await inTurns([count, ...questions.map(([, args]) => [tfwalk, ...args])], 7, (args) => {
    // History keeps a run's profile once it has been asked for.
    rmSync(state, { recursive: true, force: true });
    cpSync(traced, state, { recursive: true });
    return usageOf(args, options);
  });
  const [readMs, ...timesMs] = usages.map((list) => median(list, ({ wallMs }) => wallMs));

  const text = readFileSync(one, "utf8");
  for (let copy = 0; copy < COPIES; copy++) appendFileSync(many, text.replace(/(?<="run":")../g, String(10 + copy)));
  const { cpuMs, peakBytes } = await usageOf([tfwalk, "report", many], options);
  return [
    ...questions.map(([work, , mostTimes], at) => ({
      work: `${work}, of a stored run of 3,000 resources`,
      baseline: `reading its log's lines: ${seconds(readMs)}`,
      measured: `${seconds(timesMs[at])}, ${ratio(timesMs[at], readMs)}`,
      target: mostTimes ? `at most ${mostTimes} times` : "none",
      holds: timesMs[at] <= (mostTimes ?? Infinity) * readMs,
    })),
    {
      work: `report of ${COPIES} such runs`,
      baseline: "",
      measured: `${seconds(cpuMs)} of processor time, and ${megabytes(peakBytes)}`,
      target: "50 s and 1,450 MB",
      holds: cpuMs <= 50_000 && peakBytes <= 1450e6,
    },
  ];
}
