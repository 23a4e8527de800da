// Each tool takes the parameters of its question, and answers in the words of its command.
import { stat } from "node:fs/promises";
import path from "node:path";
import type { RunTree } from "@tfwalk/analysis/run";
import type { TellUser } from "@tfwalk/host/terminal";
import { explain } from "@tfwalk/library/explain";
import { readRuns } from "@tfwalk/library/read-runs";
import { fromHere } from "@tfwalk/library/source";
import { renderDiffText } from "@tfwalk/present/diff";
import { renderEstimate } from "@tfwalk/present/estimate";
import { renderJobText } from "@tfwalk/present/job";
import { renderTop } from "@tfwalk/present/live/text";
import { renderSummary } from "@tfwalk/present/overview";
import { renderText } from "@tfwalk/present/report";
import { renderRuns } from "@tfwalk/present/runs";
import { renderTrends } from "@tfwalk/present/trends";
import { ask, checked, DIFF, type Given, REPORT, RUNS, SUMMARY, TRENDS } from "@tfwalk/store/query";
import type { QUESTIONS } from "@tfwalk/store/query/questions";
import type { EstimateFlags } from "./estimate.ts";
import { findEstimate } from "./estimate-plan.ts";
import type { McpFlags } from "./mcp.ts";
import { tellOfLive } from "./report-live.ts";
import { readLatest, readStored } from "./report-stored.ts";
import { isId } from "./stored-runs.ts";
import { placeFixes } from "./summary-places.ts";
import { lookOnce } from "./top-runs.ts";

export interface Tool {
  description: string;
  /** JSON Schemas of the arguments that its question lacks. */
  more?: Record<string, object>;
  /** Parameters of its question that it does not take. */
  without?: string[];
  answer(given: Given, flags: McpFlags, warn: TellUser, json: boolean): Promise<{ json: object; text(): string }>;
}

/** Wide, so that an address is seldom cut. */
const PLAIN = { width: 140, color: false };
const LISTED = 10;

const worded = <Answer extends object>(json: Answer, render: (answer: Answer, options: typeof PLAIN) => string) => ({
  json,
  text: () => render(json, PLAIN),
});

type ReportArguments = { id?: string; job?: boolean; file?: string; chdir?: string; run?: number; all?: boolean };

async function runsNamed({ id, job, file }: ReportArguments, flags: McpFlags, warn: TellUser): Promise<RunTree[]> {
  if (file) {
    if (id || job) throw new Error("give file, or id and job, but not both");
    // Standard input carries the protocol, and a pipe may never end.
    if ((await stat(file).catch(() => undefined))?.isFile() === false) throw new Error(`${file} is not a regular file`);
    return readRuns([path.resolve(file)], { ...flags, guest: { warn } });
  }
  if (id && id !== "latest") return readStored([id], flags, job);
  const runs = await readLatest(flags, job);
  await tellOfLive(flags, runs, warn);
  return runs;
}

export const TOOLS: Record<keyof typeof QUESTIONS, Tool> = {
  report: {
    description:
      "Why a Terraform run was slow or failed, and what to change, with the file, the line and the saving. By default it explains the latest run that has ended. For a live run, give its id.",
    more: {
      file: { type: "string", description: "A TF_LOG file or a saved trace to explain, in place of a stored run." },
      chdir: { type: "string", description: "The root module's directory. By default it is the working directory." },
      run: { type: "integer", minimum: 1, description: "Of several runs, explain this one." },
      all: { type: "boolean", description: "Give every finding and table." },
    },
    async answer(given, flags, warn) {
      const { id, chdir, run, all } = given as ReportArguments;
      const { parallelism } = checked(REPORT.parameters, { id: id || "latest", parallelism: given.parallelism });
      const runs = await runsNamed(given, flags, warn);
      if (run && run > runs.length) throw new Error(`run: the last run is ${runs.length}`);
      const { json, job, reports } = await explain(runs, { chdir, parallelism, run, warn });
      const options = { ...PLAIN, all, whatIf: parallelism !== undefined, rootModule: fromHere(chdir) };
      return { json, text: () => (job ? renderJobText(job, reports, options) : renderText(reports, options)) };
    },
  },
  runs: {
    description: "Lists stored runs, newest first, each with its id, its result and its main finding.",
    without: ["brief"],
    async answer(given, flags, _, json) {
      const list = await ask(RUNS, { limit: LISTED, brief: !json, ...given }, flags);
      const isEmpty = !(list.runs.length || list.jobs?.length || list.errands || list.next);
      return worded(list, isEmpty ? () => "No stored run matches." : renderRuns);
    },
  },
  diff: {
    description:
      "What changed between two stored runs (before and after), or between one and the usual runs of its project (baseline, with its id).",
    answer: async (given, flags) => worded(await ask(DIFF, given, flags), renderDiffText),
  },
  trends: {
    description: "Which projects got slower or faster, since when, and why.",
    answer: async (given, flags) => worded(await ask(TRENDS, given, flags), renderTrends),
  },
  summary: {
    description: "Adds up 30 days of runs: where the time went, the usual failures, and the fixes that save most.",
    async answer(given, flags) {
      const summary = await ask(SUMMARY, { limit: LISTED, ...given }, flags);
      await placeFixes(summary.fixes, flags);
      return worded(summary, renderSummary);
    },
  },
  estimate: {
    description: "How long the apply of a stored plan will take. By default it takes this directory's latest plan.",
    without: ["owner"],
    async answer({ plan, ...given }, flags) {
      const id = plan ? String(plan) : undefined;
      if (id && !isId(id)) throw new Error("plan: expected a run's id");
      return worded(await findEstimate(id, { ...flags, ...given } as EstimateFlags), renderEstimate);
    },
  },
  top: {
    description: "The runs that are going on now, and what each is working on or stuck on.",
    answer: async (_, flags, warn) => worded(await lookOnce(flags, warn), ({ runs }) => renderTop(runs, PLAIN)),
  },
};
