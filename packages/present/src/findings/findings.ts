// A finding in words, from its facts alone.

import type { Finding, UnwordedFinding } from "@tfwalk/analysis/report-types";
import type { RuleId } from "@tfwalk/analysis/rules";
import { code, duration, joined, percent, phrase, roughly } from "@tfwalk/model/phrase";
import { CONCURRENCY } from "./concurrency.ts";
import { CONFIGURATION } from "./configuration.ts";
import { FAILURES } from "./failures.ts";
import { type InJob, JOB } from "./job.ts";
import { describeWaitedFor, PROCESSES } from "./processes.ts";
import { PROVIDERS } from "./providers.ts";
import { describeQuote } from "./quote.ts";
import { wordRemedy } from "./remedies.ts";
import { RESOURCES } from "./resources.ts";
import { describeTestStep, STATED } from "./stated.ts";
import { STEPS } from "./steps.ts";
import { present, sentences, type Wordings } from "./wording.ts";

const WORDINGS: Wordings<RuleId, InJob> = {
  ...FAILURES,
  ...RESOURCES,
  ...CONCURRENCY,
  ...CONFIGURATION,
  ...PROCESSES,
  ...PROVIDERS,
  ...STEPS,
  ...STATED,
  ...JOB,
};

/** `wholeMs` is the length of its run. A job's own finding takes that of the job, and the labels of its runs. */
export function wordFinding(
  finding: UnwordedFinding,
  wholeMs: number,
  labelOf: InJob["labelOf"] = (run) => phrase`run ${run}`,
): Finding {
  const { rule, kind, part, stakeMs, advice, estimated, span, source, facts } = finding;
  const { summedWalks } = facts;
  const ownMs = summedWalks?.largestMs ?? stakeMs;
  const timeOf = (ms: number): string => (estimated ? roughly(ms, wholeMs) : duration(ms));
  const [time, savingMs] = [timeOf(ownMs), advice?.savingMs ?? 0];
  const upTo = `up to ${duration(savingMs)}`;
  const words = WORDINGS[rule as RuleId](facts as never, {
    stakeMs: ownMs,
    timeOf,
    wholeMs,
    time,
    took: `took ${time}, ${percent(ownMs, wholeMs)} of the run`,
    adviceId: advice?.id,
    savingMs,
    about: roughly(savingMs, wholeMs),
    upTo,
    labelOf,
  });
  const text = facts.remedy ? wordRemedy(facts.remedy, savingMs > 0 ? upTo : undefined) : sentences(words.advice);
  return {
    rule,
    kind,
    part,
    stakeMs,
    title: summedWalks
      ? phrase`${words.title}; ${timeOf(stakeMs)} in all over ${summedWalks.count} phases`
      : words.title,
    details: present([
      facts.testStep && describeTestStep(facts.testStep),
      facts.quote && describeQuote(facts.quote),
      ...(words.details ?? []),
      facts.waitedFor && describeWaitedFor(facts.waitedFor),
      summedWalks &&
        phrase`It cost ${joined(summedWalks.walks.map(({ walk, ms }, at, all) => phrase`${timeOf(ms)} in ${all.findIndex((each) => each.walk === walk) < at ? "a later" : "the"} ${code(walk)} phase`))}.`,
    ]),
    advice: advice && { id: advice.id, subject: advice.subject, text, savingMs },
    estimated,
    span,
    source,
    facts,
  };
}
