import type { Configuration } from "@tfwalk/config";
import { duration, type Phrase, phrase, roughly } from "../format/phrase.ts";
import type { Measures } from "../measure/measures.ts";
import type { Finding } from "../report-types.ts";
import type { TreeSpan } from "../run/span-tree.ts";

/** What findings are drawn from. */
export interface Evidence extends Measures {
  /** Only if it is the configuration that ran. */
  configuration?: Configuration;
  /** The least time at stake that is worth a finding. */
  enoughMs: number;
}

/** A finding before it is ranked. Without a `source`, it has that of its span. */
export interface Candidate extends Omit<Finding, "span"> {
  span?: TreeSpan;
  /** Resources that it speaks for, so that none of them needs a finding of its own. */
  members?: TreeSpan[];
  /** Whether another finding is a symptom of this one. */
  causes?: (other: Candidate) => boolean;
}

/** Why a run did not succeed. All of its time is at stake. */
export type Trouble = Pick<Candidate, "kind" | "title" | "details" | "span" | "advice">;

export const isQueueing = ({ kind }: Candidate): boolean => kind === "queueing" || kind === "parallelism";

/** A change to a configuration is not worth less. */
const MIN_SAVING_MS = 1000;

/** `word` is given the saving, as "about 3s". */
export const replayedAdvice = (savingMs: number, word: (saving: string) => Phrase): Finding["advice"] =>
  savingMs >= MIN_SAVING_MS ? { text: word(roughly(savingMs)), savingMs } : undefined;

/** For a remedy that cannot be replayed, or only at its best. `word` is given the saving, as "up to 3s". */
export const boundedAdvice = (savingMs: number, word: (saving: string) => Phrase): Finding["advice"] =>
  savingMs >= MIN_SAVING_MS ? { text: word(`up to ${duration(savingMs)}`), savingMs } : undefined;

export const sentences = (...each: (Phrase | false | undefined)[]): Phrase =>
  each.reduce<Phrase>((all, next) => {
    if (!next) return all;
    return all.parts.length > 0 ? phrase`${all} ${next}` : next;
  }, phrase``);
