// The JSON that has a schema. `npm run generate` writes generated.json from this.
import type { Diff } from "@tfwalk/analysis/diff/diff-types";
import type { PastTimes } from "@tfwalk/analysis/estimate";
import type { Estimate } from "@tfwalk/analysis/estimate/estimate-types";
import type { Report } from "@tfwalk/analysis/report-types";
import type { Summary } from "@tfwalk/analysis/summary/summary-types";
import type { Trends } from "@tfwalk/analysis/trends/trend-types";
import type { Grant } from "@tfwalk/model/grant";
import type { LiveView } from "@tfwalk/model/live-view";
import type { RunList } from "@tfwalk/present/runs/types";
import type { Receipt } from "@tfwalk/stream/http-protocol";

export interface Failure {
  version: 1;
  error: string;
}

export interface Answers {
  report: Report;
  pastTimes: { version: 1; applies: PastTimes["applies"] };
  diff: Diff;
  runs: RunList;
  trends: Trends;
  summary: Summary;
  estimate: Estimate;
  top: LiveView;
  token: { version: 1 } & Omit<Grant, "attributes">;
  receipt: Receipt;
  failure: Failure;
}
