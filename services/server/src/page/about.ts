import { ciUrlOf, stepsToApply, traceLink } from "@tfwalk/model";
import { type StoredRun, seriesKeyOf } from "@tfwalk/model/stored-run";
import type { Analysis } from "@tfwalk/present/report";
import type { About } from "@tfwalk/web/answers";
import type { ScopedSources } from "../http/scope.ts";

type Options = ScopedSources["options"];
type Facts = Omit<About, "traceUrl">;

function about(run: Facts, { traceUrl }: Options): About {
  const { id, traceId, jobId, commit, pullRequest, ciUrl } = run;
  const { result, startedAt, durationMs, spansKept } = run;
  return {
    ...{ id, traceId, jobId, commit, pullRequest, ciUrl },
    ...seriesKeyOf(run),
    ...{ result, startedAt, durationMs, spansKept, traceUrl: traceLink(traceUrl, traceId) },
  };
}

export const aboutStored = (run: StoredRun, options: Options): About =>
  about({ ...run, startedAt: new Date(run.startedAtMs).toISOString() }, options);

export function aboutAnalysed({ report, measures }: Analysis, options: Options): About {
  const { resource, span } = measures.run;
  const { "terraform.state.hash": state, "terraform.mode": mode } = span.attributes;
  const owner = resource["vcs.owner.name"]?.toString();
  const facts = { ...report, owner, state, mode, ciUrl: ciUrlOf(resource), spansKept: true };
  return { ...about(facts, options), hasEstimate: report.command === "plan" && stepsToApply(span) !== undefined };
}
