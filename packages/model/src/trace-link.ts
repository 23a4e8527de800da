import type { ResourceAttributes } from "./attributes.ts";

/** What stands for a trace's id in `--trace-url`. */
export const TRACE_ID_MARK = "{traceId}";

/** Where the trace can be seen, if the user has said where traces are. */
export const traceLink = (template: string | undefined, traceId: string): string | undefined =>
  template?.replaceAll(TRACE_ID_MARK, traceId);

/** The page of a run's CI job, or else of its pipeline, as the job's environment gave it. */
export const ciUrlOf = (resource: ResourceAttributes): string | undefined =>
  String(resource["cicd.pipeline.task.run.url.full"] || resource["cicd.pipeline.run.url.full"] || "") || undefined;

/** Text from a run becomes a link only if it is an http or https address. */
export function webLink(text: string | undefined): string | undefined {
  const url = text !== undefined && URL.canParse(text) ? new URL(text) : undefined;
  return url?.protocol === "https:" || url?.protocol === "http:" ? url.href : undefined;
}
