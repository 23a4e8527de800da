// What a cause is, and what it is drawn and written with.
import type { AdviceId } from "@tfwalk/analysis/report-types";
import type { Confinement } from "./confine.ts";
import type { Fault } from "./stand-in.ts";

/** What a seed decides. */
export interface Dice {
  /** A whole number, with both ends included. */
  between(least: number, most: number): number;
  pick<Choice>(...choices: Choice[]): Choice;
  /** One that the run does not have yet. */
  name(): string;
  /** Gives times about this long, as uneven as the run's are. */
  around(ms: number): () => number;
  /** How long the cause should hold the run up. */
  sizeMs: number;
  /** The run's `-parallelism`. */
  slots: number;
}

/** The stand-ins of one run, and the advice that it follows. */
export interface Setting {
  url: string;
  backendBlock: string;
  closedPort: number;
  /** A connection to it stays in its handshake. */
  droppingPort: number;
  followed?: AdviceId;
}

export interface Case {
  /** What was drawn, in a few words. */
  about: string;
  files(setting: Setting): Record<string, string>;
  /** They share one log, and the last may fail if `fails`. */
  commands: string[][];
  fails?: boolean;
  /** An apply comes first, with no fault, to make a state. */
  applied?: boolean;
  /** It runs under `tfwalk run`, for a cause that a log alone does not show. */
  wrapped?: boolean;
  /** It fills a core, so no other seed runs beside it. */
  alone?: boolean;
  confined?(followed?: AdviceId): Confinement;
  tls?: boolean;
  fault?: Fault;
  /** As `startStateBackend` takes it. */
  backendFault?(action: string, method: string): { delayMs?: number; status?: number; content?: string } | undefined;
  /** The rules that may come first, each with a test that its facts name the culprit. */
  culprit: Record<string, (facts) => boolean>;
  /** The advice that `files` can follow. Advice that is a flag can always be followed. */
  edits?: AdviceId[];
  /** Advice for the API or a helper, and not the configuration. Each has what is left of the fault once it is followed. */
  lifted?: Partial<Record<AdviceId, Fault>>;
  /** Advice that would save nothing here. */
  tempting?: AdviceId;
}

export type Causes = Record<string, (dice: Dice) => Case>;

export const NO_FAULT: Fault = () => undefined;

export const PLAN = ["plan"];
export const APPLY = ["apply", "-auto-approve"];

export const block = (head: string, ...lines: (string | false)[]): string =>
  `${head} {\n${lines.flatMap((line) => (line ? `  ${line}\n` : [])).join("")}}\n`;

export const sleeper = (name: string, ms: number, ...lines: (string | false)[]): string =>
  block(`resource "time_sleep" "${name}"`, `create_duration = "${Math.round(ms)}ms"`, ...lines);

export const script = (name: string, command: string, ...lines: string[]): string =>
  block(`resource "terraform_data" "${name}"`, ...lines, block('provisioner "local-exec"', `command = "${command}"`));

/** For a culprit that is one block. */
export const isBlock =
  (address: string) =>
  (facts): boolean =>
    facts.block === address;
