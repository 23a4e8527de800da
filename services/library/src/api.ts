// The types of `import "tfwalk"`, which docs/guides/programs.md describes. `npm run generate` bundles this file, so it imports only types.
import type { Diff } from "@tfwalk/analysis/diff/diff-types";
import type { Estimate } from "@tfwalk/analysis/estimate/estimate-types";
import type { Report } from "@tfwalk/analysis/report-types";
import type { Summary } from "@tfwalk/analysis/summary/summary-types";
import type { Trends } from "@tfwalk/analysis/trends/trend-types";
import type { Span } from "@tfwalk/model";
import type { LiveView } from "@tfwalk/model/live-view";
import type { RunList } from "@tfwalk/present/runs/types";

/** A log or a saved trace, plain or gzip: its file, or a stream of it. */
export type Input = string | URL | AsyncIterable<Uint8Array | string>;

export interface ReadOptions {
  /** For stamps with no zone, where the log does not reveal it: an IANA name, or an offset such as `+05:30`. */
  timezone?: string;
  /** Give no free text, and hash `for_each` keys. */
  strict?: boolean;
  /** Keys the hashes of hidden `for_each` keys. Without it, they are the same only within this process. */
  salt?: string;
  /** Is told what the command would warn of, such as a gzip file that is cut off. */
  onWarning?(message: string): void;
}

export interface ReportOptions extends ReadOptions {
  /** The root module, for the lines of findings. By default it is the working directory. */
  chdir?: string;
  /** Predict the run at these settings. */
  parallelism?: number[];
}

type Texts<Name extends string> = { [Key in Name]?: string };

/** Values are written as flags are, so `since` is a text such as `7d`, and `where` is `team=payments`. */
export type Filter = Texts<"project" | "workspace" | "command" | "owner" | "state" | "mode"> &
  Texts<"pullRequest" | "commit" | "branch" | "since" | "from" | "to" | "zone"> & {
    result?: "success" | "failure" | "cancellation" | "incomplete" | "unknown";
    where?: string | string[];
    limit?: number;
  };

/** Each method asks the route of the command with its name. */
export interface Client {
  runs(parameters?: Filter & { before?: string; brief?: boolean }): Promise<RunList>;
  report(parameters: { id: string; job?: boolean; parallelism?: string }): Promise<Report>;
  diff(
    parameters: Texts<"before" | "after" | "threshold"> & { baseline?: string | true; job?: boolean },
  ): Promise<Diff>;
  trends(parameters?: Filter): Promise<Trends>;
  summary(parameters?: Filter & { by?: string }): Promise<Summary>;
  estimate(parameters?: Texts<"plan" | "project" | "owner"> & { parallelism?: number }): Promise<Estimate>;
  top(): Promise<LiveView>;
}

/** Why the runs of a log were slow: what `tfwalk report --json` prints. */
export declare function report(input: Input, options?: ReportOptions): Promise<Report>;

/** Every span of a log, each after its children. */
export declare function trace(input: Input, options?: ReadOptions): AsyncGenerator<Span, void>;

/** A client of the `tfwalk serve` at this address. A question that is refused is an error with the route's `status`. */
export declare function connect(server: string | URL, options?: { token?: string }): Client;
