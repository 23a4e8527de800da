// What the wording of every rule shares.

import type { AdviceId } from "@tfwalk/analysis/report-types";
import type { FactsOf, Names, RuleId } from "@tfwalk/analysis/rules";
import { code, joined, type Phrase, some } from "@tfwalk/model/phrase";

/** A finding's own figures, ready for a sentence. */
export interface Figures {
  stakeMs: number;
  /** Words a time as "3s", or as "about 3s" if the finding is estimated. */
  timeOf(ms: number): string;
  /** The length of its run, or of its job. */
  wholeMs: number;
  /** Its own time, in those words. */
  time: string;
  /** As "took 3s, 20% of the run". */
  took: string;
  adviceId?: AdviceId;
  savingMs: number;
  /** The saving, as "about 3s": for a remedy that was replayed. */
  about: string;
  /** The saving, as "up to 3s": for a remedy that cannot be replayed, or only at its best. */
  upTo: string;
}

/** A sentence that may not apply. */
export type Maybe = Phrase | false | 0 | "" | undefined;

export interface Words {
  title: Phrase;
  details?: Maybe[];
  /** Used only where the rule gave advice. */
  advice?: Maybe;
}

export type Wordings<Ids extends RuleId, More = unknown> = {
  [Id in Ids]: (facts: FactsOf<Id>, figures: Figures & More) => Words;
};

export const listed = ({ names, count }: Names, shown?: number): Phrase => some(names, count, shown);

export const present = (all: Maybe[]): Phrase[] => all.flatMap((each) => each || []);

export const sentences = (...all: Maybe[]): Phrase => joined(present(all), " ");

/** A command of the tool that ran, to be typed as it is. */
export const command = (tool: string | undefined, words: string): Phrase =>
  code(`${tool === "opentofu" ? "tofu" : "terraform"} ${words}`);

export const TRACE = code("TF_LOG=trace");
export const PARALLELISM = code("-parallelism");

export const parallelismOf = (slots: number): Phrase => code(`-parallelism=${slots}`);
