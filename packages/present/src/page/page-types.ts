// What the page's script is given. It is private to one release: the script is in the same file.

/** The parts of a `Phrase`. */
export type PageText = (string | { literal: string })[];

/** An index into a run's spans. */
export type SpanIndex = number;

/** Times are milliseconds from the start of the run. */
export interface PageSpan {
  name: string;
  /** Absent on the run. A parent comes before its children. */
  parent?: SpanIndex;
  look: "structure" | "resource" | "provider" | "call" | "process";
  start: number;
  end: number;
  line: number;
  /** How many spans before it have the same name and line. */
  twin?: number;
  /** Indexes into the run's `facts`. */
  facts: number[];
  queued?: number;
  /** Of a process. */
  cpuMs?: number;
  /** The back-off between the attempt that it repeats and itself. */
  paused?: number;
  throttled?: [start: number, end: number][];
  awaited?: SpanIndex;
  error?: string;
  events?: { name: string; at: number; facts: number[] }[];
  critical?: true;
  unfinished?: true;
  /** In a run that is still going, in place of `unfinished`. */
  open?: true;
  skipped?: true;
  /** An expansion, or a variable, step or call that took next to no time: hidden until asked for. */
  minor?: true;
}

export type CountsOverTime = [at: number, count: number][];

/** What a wrapped run's processes used. */
export interface PageUsage {
  text: PageText;
  /** Absent for a run that ended before it could be sampled. */
  charts?: Record<"processor" | "memory", PageStrip>;
}

export interface PageStrip {
  label: string;
  series: CountsOverTime;
  /** The value at its top. */
  most: number;
  limit?: number;
  /** The series where it was bound by the processor, and zero elsewhere. */
  marked?: CountsOverTime;
}

export interface PageTable {
  head: { title: string; figures: boolean }[];
  rows: { cells: PageText[]; span?: SpanIndex }[];
  notes: string[];
}

export interface PageFinding {
  stake: string;
  share: number;
  failure: boolean;
  title: PageText;
  /** `file:line` */
  source?: string;
  details: PageText;
  advice?: PageText;
  span?: SpanIndex;
  /** In a job's finding: an index into the page's runs. */
  run?: number;
}

export interface PageFix {
  saving: string;
  text: PageText;
  /** `file:line` */
  source?: string;
}

/** Times are milliseconds from the start of the job. */
export interface PageJob
  extends Pick<PageRun, "verdict" | "headline" | "result" | "warnings" | "findings" | "failures" | "fixes" | "notes"> {
  durationMs: number;
  rows: { name: string; run?: number; start: number; end: number; look: string; text: string }[];
}

export interface PageRun {
  label: string;
  verdict: string;
  headline: string;
  result: string;
  parallelism: number;
  warnings: string[];
  findings: PageFinding[];
  /** How many of the findings say why it failed, and so come before the fixes. */
  failures: number;
  fixes: PageFix[];
  notes: string[];
  phases: { phase: string; label: string; ms: number }[];
  tables: PageTable[];
  spans: PageSpan[];
  /** Each distinct attribute and value, once. */
  facts: [key: string, value: string][];
  /** The walk that is open at first. */
  mainWalk?: SpanIndex;
  working: CountsOverTime;
  queued: CountsOverTime;
  usage?: PageUsage;
}

export interface PageDiff {
  title: string;
  notes: string[];
  warnings: string[];
  sections: { title?: string; tables: PageTable[]; findingsTitle: string; findings: PageFinding[]; notes: string[] }[];
}

export interface PageData {
  job?: PageJob;
  runs: PageRun[];
  first: number;
}
