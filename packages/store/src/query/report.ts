// A stored run's report, and the spans from which a command makes its own.

import { jobOf } from "@tfwalk/analysis/job";
import { REPORT_VERSION, type Report } from "@tfwalk/analysis/report-types";
import { collectRuns, type RunTree } from "@tfwalk/analysis/run";
import { reasonOf } from "@tfwalk/host/terminal";
import type { SpanBatch } from "@tfwalk/model";
import { analyseJob } from "@tfwalk/present/job";
import { analyse } from "@tfwalk/present/report";
import { readTrace } from "@tfwalk/trace/otlp";
import * as z from "zod";
import type { HistoryReader } from "../history/index.ts";
import { openLocalLive } from "../live/local/viewer.ts";
import { type SourceOptions, withLocalHistory } from "./ask.ts";
import { get } from "./client.ts";
import { liveOrStoredSpans } from "./live-spans.ts";
import { optional, runId, text, yesOrNo } from "./parameters.ts";
import { checked, type Question } from "./question.ts";
import { storedSpans, type Wanted } from "./spans.ts";

const settings = text
  .regex(/^[1-9]\d{0,5}(,[1-9]\d{0,5}){0,49}$/, "expected up to 50 whole numbers from 1 to 999999, such as 4,10,30")
  .transform((list) => list.split(",").map(Number));

/** Its answer is a saved trace, and not JSON. */
export const SPANS = { route: "/api/runs/:id/spans", parameters: z.strictObject({ id: runId, job: yesOrNo }) };

export const storedRuns = (history: HistoryReader, wanted: Wanted): Promise<RunTree[]> =>
  collectRuns(storedSpans(history, wanted));

const parameters = SPANS.parameters.extend({ parallelism: optional(settings) });

export const REPORT: Question<z.output<typeof parameters>, Report> = {
  route: "/api/runs/:id",
  parameters,
  async answer(history, { parallelism, ...wanted }, live) {
    const runs = await collectRuns(liveOrStoredSpans({ history: async () => history, live }, wanted));
    const analyses = runs.map((run, index) => analyse(run, index + 1, { parallelism }));
    const job = jobOf(runs);
    return {
      version: REPORT_VERSION,
      job: job && analyseJob(job, analyses),
      runs: analyses.map(({ report }) => report),
    };
  },
};

async function* servedSpans(server: string, wanted: Wanted, state?: string): AsyncGenerator<SpanBatch> {
  const { body } = await get(server, SPANS.route, { ...wanted }, state);
  try {
    yield* readTrace(body, (problem) => {
      throw new Error(problem);
    });
  } catch (cause) {
    throw new Error(`cannot read the answer of ${server}: ${reasonOf(cause)}`, { cause });
  }
}

/** The unfolded spans of each of these, from `--server` or else from the state directory. */
export async function askSpans(all: Wanted[], { state, server }: SourceOptions): Promise<SpanBatch[]> {
  for (const wanted of all) checked(SPANS.parameters, { ...wanted });
  async function gather(spansOf: (wanted: Wanted) => AsyncIterable<SpanBatch>): Promise<SpanBatch[]> {
    const batches: SpanBatch[] = [];
    for (const wanted of all) {
      // Two ids may name the same run.
      const earlier = new Set(batches.map(({ runId }) => runId));
      for await (const batch of spansOf(wanted)) if (!earlier.has(batch.runId)) batches.push(batch);
    }
    return batches;
  }
  if (server) return gather((wanted) => servedSpans(server, wanted, state));
  const live = openLocalLive(state);
  return withLocalHistory(state, (history) =>
    gather((wanted) => liveOrStoredSpans({ history: async () => history, live }, wanted)),
  );
}
