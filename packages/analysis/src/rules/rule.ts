import type { Configuration } from "../config/index.ts";
import type { Measures } from "../measure/measures.ts";
import type { SlotAdvice } from "../measure/slots.ts";
import type { Advice, AdviceId, FindingKind, UnwordedFinding } from "../report-types.ts";
import type { TreeSpan } from "../run/span-tree.ts";

/** What findings are drawn from. */
export interface Evidence extends Measures {
  /** Only if it is the configuration that ran. */
  configuration?: Configuration;
  slots?: SlotAdvice;
  /** The least time at stake that is worth a finding. */
  enoughMs: number;
  /** A rule that has only one finding may ask, and leave out facts and advice that cost replays. By default all are. */
  isShown?: (rule: string, stakeMs: number) => boolean;
}

/** What a rule found. Without a `source`, it has that of its span. */
export interface Match<Facts> extends Pick<UnwordedFinding, "part" | "stakeMs" | "advice" | "estimated" | "source"> {
  /** Plain data of a bounded size, which history keeps. Its text is from spans and addresses alone. */
  facts: Facts;
  /** These two are in place of the rule's. */
  kind?: FindingKind;
  symptomOf?: string[];
  span?: TreeSpan;
  /** What the run would gain without it, where other work beside it makes that less than its stake. */
  gainMs?: number;
  /** Resources that it speaks for, so that none of them needs a finding of its own. */
  members?: TreeSpan[];
  /** A finding about one of these is its symptom, whatever the rule. */
  affected?: Pick<Set<TreeSpan>, "has">;
  /** It is inferred from times, and is left out where one of these rules found what held its members. */
  measuredBy?: string[];
  /** Whether it explains this finding of a rule that is its symptom. By default it explains them all. */
  explains?: (symptom: Candidate) => boolean;
}

/** A finding before it is ranked. */
export interface Candidate extends Match<object> {
  rule: Rule;
}

export interface Rule<Id extends string = string, Facts extends object = object, From = Evidence> {
  id: Id;
  kind: FindingKind;
  /** The ids of the rules whose findings rank above this one's. */
  symptomOf?: string[];
  /** The lines of one resource name it. All else in a log that several processes share may be of any of them. */
  sureDespiteOverlap?: boolean;
  /** Its findings quote what a provider or a provisioner said during their span, and say what its processes waited for. */
  quotes?: boolean;
  /** `earlier` is what the rules before it found. */
  find(evidence: From, earlier: Candidate[]): Match<Facts>[];
  /** What tells it from the rule's other findings, in any run. Without this, a diff leaves it out. */
  identity?(facts: Facts): string;
  /** Its name among a diff's causes, if no part of the wall time, resource or operation stands for it. */
  causeName?(facts: Facts): string;
}

export const defineRule = <Id extends string, Facts extends object, From = Evidence>(rule: Rule<Id, Facts, From>) =>
  rule;

/** The identity of a finding that a run has only one of. */
export const onlyOne = (): string => "";

/** A change to a configuration is not worth less. */
const MIN_SAVING_MS = 1000;

export const advise = (id: AdviceId, savingMs: number, subject?: string): Advice | undefined =>
  savingMs >= MIN_SAVING_MS ? { id, subject, savingMs } : undefined;
