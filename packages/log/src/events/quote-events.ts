// A few lines in the words of whoever wrote them. They come just before their run's end.
import type { Attributes } from "@tfwalk/model";
import { amount, count, type FieldChecks, flag, type KindRules, text } from "./rules.ts";

export interface Quote {
  /** `terraform` is core, on a call to a provider that broke. */
  speaker: NonNullable<Attributes["terraform.quote.speaker"]>;
  provider?: string;
  resourceType?: string;
  /** It has passed the allow-list for free text. */
  message: string;
  /** It was logged as a warning or an error. */
  severe?: true;
  saidUs: number;
  saidLine: number;
  place: NonNullable<Attributes["terraform.quote.place"]>;
  /** Of the silence, or from the first time that it was said to the last. */
  durationMs: number;
  times: number;
}

export type QuoteEventBody = { kind: "quote" } & Quote;

export const QUOTE_FIELDS: FieldChecks<QuoteEventBody> = {
  speaker: text,
  provider: text,
  resourceType: text,
  message: text,
  severe: flag,
  saidUs: count,
  saidLine: count,
  place: text,
  durationMs: amount,
  times: count,
};

export const QUOTE_KINDS: KindRules<QuoteEventBody> = {
  quote: { required: ["speaker", "message", "saidUs", "saidLine", "place", "durationMs", "times"] },
};
