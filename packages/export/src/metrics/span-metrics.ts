import type { Meter } from "@opentelemetry/api";
import { ignoreLaterKind, type Span } from "@tfwalk/model";
import type { Labels, OwnLabels } from "./capped-label.ts";

const INIT_BUCKETS = [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 15, 30, 60, 120];
const WORK_BUCKETS = [0.1, 0.5, 1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600];
const RUN_BUCKETS = [1, 5, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200];

function statusOf({ attributes }: Span): string {
  const code = attributes["http.response.status_code"];
  return typeof code === "number" && code >= 100 && code < 600 ? `${Math.floor(code / 100)}xx` : "none";
}

/** Where the log cannot tell which resource took the time, it is put on a type only if all of them have it. */
function isSurelyOf(type: string, { attributes }: Span): boolean {
  const candidates = attributes["terraform.one_of"];
  return !Array.isArray(candidates) || candidates.every((address) => `.${address}`.includes(`.${type}.`));
}

/** Gives the function that counts one finished span. */
export function createSpanMetrics(meter: Meter, labels: Labels): (span: Span, own: OwnLabels) => void {
  const histogram = (name: string, description: string, explicitBucketBoundaries: number[]) =>
    meter.createHistogram(`tfwalk_${name}_seconds`, { description, unit: "s", advice: { explicitBucketBoundaries } });
  const counter = (name: string, description: string) => meter.createCounter(`tfwalk_${name}`, { description });

  const inits = histogram("provider_init", "A provider process, from launch until ready", INIT_BUCKETS);
  const phases = histogram("provider_init_phase", "One phase of a provider's start", INIT_BUCKETS);
  const runs = histogram("run_duration", "A Terraform process", RUN_BUCKETS);
  const walks = histogram("walk_duration", "A graph walk", RUN_BUCKETS);
  const steps = histogram("step_duration", "A step of a run, such as a state save or a prompt", WORK_BUCKETS);
  const resources = histogram("resource_duration", "Work on a resource instance, without its queueing", WORK_BUCKETS);
  const queues = histogram("resource_queue", "A resource instance's wait for a -parallelism slot", WORK_BUCKETS);
  const calls = counter("api_calls", "Attempts at an API call");
  const throttles = counter("api_throttles", "Attempts that the API throttled");
  const backoff = counter("api_backoff_seconds", "Pauses between attempts");

  return (span, own) => {
    const { attributes } = span;
    const seconds = (span.endUs - span.startUs) / 1e6;
    const provider = attributes["terraform.backend"] ? "backend" : labels.provider(attributes["terraform.provider"]);
    switch (span.type) {
      case "provider_init":
        return inits.record(seconds, { ...own, provider });
      case "provider_phase":
        return phases.record(seconds, { ...own, provider, phase: labels.word(attributes["terraform.provider.phase"]) });
      case "run":
        return runs.record(seconds, {
          ...own,
          command: labels.command(attributes["terraform.command"]),
          result: labels.word(attributes["terraform.result"]),
        });
      case "walk":
        return walks.record(seconds, { ...own, walk: labels.walk(attributes["terraform.walk"]) });
      case "step": {
        const step = attributes["terraform.step"];
        // These are part of a resource's work, and an old log has dozens of them for each.
        if (step === "eval" || step === "provisioner") return;
        return steps.record(seconds, { ...own, step: labels.word(step) });
      }
      case "vertex": {
        const type = attributes["terraform.resource.type"];
        if (type === undefined || attributes["terraform.outcome"] === "skipped") return;
        const action = labels.word(attributes["terraform.action"] ?? "none");
        resources.record(seconds, {
          ...own,
          resource_type: labels.resourceType(isSurelyOf(type, span) ? type : undefined),
          action,
        });
        const queuedMs = attributes["terraform.queued_ms"];
        if (typeof queuedMs === "number") queues.record(queuedMs / 1000, { ...own, provider });
        return;
      }
      case "http": {
        const call = { ...own, provider, operation: labels.operation(span.name) };
        calls.add(1, { ...call, status: statusOf(span) });
        // Adding zero gives the series a start, without which rate() would miss the first throttle.
        throttles.add(attributes["terraform.throttled"] === true ? 1 : 0, call);
        const backoffMs = attributes["terraform.backoff_ms"];
        backoff.add(typeof backoffMs === "number" ? backoffMs / 1000 : 0, { ...own, provider });
        return;
      }
      case "job":
      case "rpc":
      case "process":
      case "continuation":
        return;
      default:
        return ignoreLaterKind(span.type);
    }
  };
}
