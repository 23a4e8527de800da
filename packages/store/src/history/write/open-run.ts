// What is gathered of a run until its own span comes. It is done beside Terraform, so it builds no tree.
import {
  changesResources,
  ownAttributes,
  type ResourceAttributes,
  type Span,
  type SpanBatch,
  waitUs,
} from "@tfwalk/model";
import { encodeLines } from "@tfwalk/trace/otlp";
import { pack } from "../chunks.ts";
import { begunJobOf } from "../database/job-row.ts";
import type { JobRow, RunRow, StartupRow } from "../database/schema.ts";
import { pairOf, storable } from "../database/text.ts";

const CHUNK_CHARACTERS = 256 * 1024;
/** Compressed. A run with more keeps only its summary. An apply of 3,000 resources has about 2 MiB. */
const MAX_SPAN_BYTES = 64 * 2 ** 20;
const MAX_ATTRIBUTES = 128;
const MAX_PROVIDERS = 100;
/** What a row and its entries in the indexes take, beyond its text. */
const OVERHEAD_BYTES = { run: 800, attribute: 180, startup: 160 };

const MAX_HASHED_WALKS = 16;
const FLAWS = ["terraform.log.overlap", "terraform.log.partial", "terraform.log.nested"] as const;

/** Stored among the attributes of a run that is not whole, so that the mark comes and goes with its row. */
export const PARTIAL_PAIRS = {
  abandoned: pairOf("terraform.stored", "abandoned"),
  lacking: pairOf("terraform.stored", "lacking"),
};

export interface FinishedRun {
  /** It has its real end, and every span that it sent. */
  whole: boolean;
  row: RunRow;
  /** The same for every tracing of its log, wherever that is. */
  logHash: string;
  pairs: string[];
  startups: StartupRow[];
  chunks: Buffer[];
  job?: JobRow;
}

type Startup = Omit<StartupRow, "run_id" | "started_ms">;

export const isRoot = ({ type }: Span): boolean => type === "run" || type === "job";
export const abandonedAt = ({ attributes }: Span): number | undefined => attributes["terraform.abandoned.events"];
const lengthMs = ({ startUs, endUs }: Span): number => Math.max(0, endUs - startUs) / 1000;

export class RunBeingRecorded {
  readonly #chunks: Buffer[] = [];
  #packing: Promise<void> = Promise.resolve();
  #bytes = 0;
  #text = "";
  #spans = 0;
  /** Spans that their parents count as folded, less those that have come. */
  #foldedAway = 0;
  #waitMs = 0;
  #changesMs = 0;
  readonly #walks: { startUs: number; line: number }[] = [];
  readonly #startups = new Map<string, Startup>();
  /** By the span id of an init that has not come yet: whether its phases include a launch. */
  readonly #launched = new Map<string | undefined, boolean>();

  /** Give it the batch's `lines`, if it is encoded already. */
  add(batch: SpanBatch, lines: Iterable<string> = encodeLines(batch)): void {
    for (const span of batch.spans) this.#count(span);
    const lacks = batch.spans.some((span) => this.#missing(span) > 0);
    for (const line of lacks ? encodeLines({ ...batch, spans: batch.spans.map((span) => this.#noted(span)) }) : lines) {
      this.#text += line;
      if (this.#text.length >= CHUNK_CHARACTERS) this.#pack();
    }
  }

  async finish(runId: string, root: Span, resource: ResourceAttributes): Promise<FinishedRun> {
    this.#pack();
    await this.#packing;
    const kept = this.#bytes <= MAX_SPAN_BYTES;
    const own = (name: keyof Span["attributes"]) => storable(root.attributes[name]);
    const shared = (name: keyof ResourceAttributes) => storable(resource[name]);
    const [id, started_ms, result] = [storable(runId), root.startUs / 1000, own("terraform.result") || "unknown"];
    const attributes = Object.entries(ownAttributes(resource)).slice(0, MAX_ATTRIBUTES);
    const pairs = Object.entries(resource)
      .filter(([name, value]) => value !== undefined && name !== "terraform.run.id")
      .slice(0, MAX_ATTRIBUTES)
      .map(([name, value]) => pairOf(name, value));
    const lacks = this.#missing(root) > 0 || this.#foldedAway > 0;
    const partial = abandonedAt(root) !== undefined ? PARTIAL_PAIRS.abandoned : lacks && PARTIAL_PAIRS.lacking;
    if (partial) pairs.push(partial);
    const isFlawed = partial || FLAWS.some((name) => root.attributes[name]);
    const logHash = this.#logHash(root);
    const startups = [...this.#startups.values()].map((startup) => ({ ...startup, run_id: id, started_ms }));
    const text = {
      id,
      trace_id: storable(root.traceId),
      parent_span_id: storable(root.parentSpanId),
      job_id: shared("terraform.job.id"),
      project: shared("terraform.project"),
      workspace: own("terraform.workspace") || shared("terraform.workspace"),
      command: own("terraform.command"),
      owner: shared("vcs.owner.name"),
      state: own("terraform.state.hash"),
      mode: own("terraform.mode"),
      wrapped_log: root.attributes["terraform.wrapped"] ? logHash : "",
      unit: own("terraform.unit"),
      result,
      revision: shared("vcs.ref.head.revision"),
      branch: shared("vcs.ref.head.name"),
      default_branch: shared("terraform.default_branch"),
      pull_request: shared("vcs.change.id"),
      ci_url: shared("cicd.pipeline.task.run.url.full") || shared("cicd.pipeline.run.url.full"),
      attributes: JSON.stringify(Object.fromEntries(attributes.map((entry) => entry.map(storable)))),
    };
    const row: RunRow = {
      ...text,
      started_ms,
      duration_ms: Math.round(lengthMs(root)),
      busy_ms: Math.round(Math.max(0, lengthMs(root) - this.#waitMs)),
      changes_ms: Math.round(this.#changesMs),
      comparable: Number(/^(success|unknown)$/.test(result) && !isFlawed),
      recorded_ms: Date.now(),
      span_bytes: kept ? this.#bytes : 0,
      summary_bytes:
        Buffer.byteLength(Object.values(text).join("")) +
        OVERHEAD_BYTES.run +
        OVERHEAD_BYTES.attribute * pairs.length +
        OVERHEAD_BYTES.startup * startups.length,
      digested: Number(!kept),
      tally: "",
    };
    const job = begunJobOf(root, resource);
    return { whole: !partial, row, logHash, pairs: [...new Set(pairs)], startups, chunks: this.#chunks, job };
  }

  /** A log may have been appended to a file, so lines count from the run's first. */
  #logHash({ startUs, attributes }: Span): string {
    const firstLine = attributes["terraform.log.line"] ?? 0;
    const walks = this.#walks.map(({ startUs, line }) => `${startUs} ${line - firstLine}`).sort();
    return pairOf("terraform.log", [startUs, attributes["terraform.command"], ...walks].join());
  }

  /** For a run's own span, which comes last. */
  #missing({ attributes }: Span): number {
    return (attributes["terraform.span.count"] ?? 0) - this.#spans;
  }

  #noted(span: Span): Span {
    const [missing, { attributes }] = [this.#missing(span), span];
    if (missing <= 0) return span;
    const note = `History lacks ${missing} of this run's ${attributes["terraform.span.count"]} spans, so the run counts in no trend or baseline. Totals, the critical path and findings may be wrong.`;
    return {
      ...span,
      attributes: { ...attributes, "terraform.notes": [note, ...(attributes["terraform.notes"] ?? [])] },
    };
  }

  #pack(): void {
    const text = this.#text;
    this.#text = "";
    if (text === "" || this.#bytes > MAX_SPAN_BYTES) return;
    this.#packing = Promise.all([pack(text), this.#packing]).then(([chunk]) => {
      this.#bytes += chunk.length;
      // A copy, because what zlib gives is a view of its much larger buffer.
      if (this.#bytes <= MAX_SPAN_BYTES) this.#chunks.push(Buffer.from(chunk));
      else this.#chunks.length = 0;
    });
    // `finish` reports it, if the run ever ends.
    this.#packing.catch(() => {});
  }

  #count(span: Span): void {
    const { type, attributes } = span;
    if (type !== "continuation") this.#spans++;
    this.#foldedAway += span.folded ? -1 : (attributes["terraform.folded.count"] ?? 0);
    if (type === "step") {
      this.#waitMs += waitUs(span) / 1000;
    } else if (type === "walk") {
      if (this.#walks.length < MAX_HASHED_WALKS)
        this.#walks.push({ startUs: span.startUs, line: attributes["terraform.log.line"] ?? 0 });
      if (changesResources(attributes["terraform.walk"])) this.#changesMs += lengthMs(span);
    } else if (type === "provider_phase") {
      const init = span.movedFrom?.parentSpanId ?? span.parentSpanId;
      this.#launched.set(init, this.#launched.get(init) || attributes["terraform.provider.phase"] === "launch");
    } else if (type === "provider_init") {
      this.#countInit(span);
    }
  }

  #countInit(init: Span): void {
    // To 0.11 one process serves every walk, and its later inits only configure it again.
    const launched = this.#launched.get(init.spanId) ?? true;
    this.#launched.delete(init.spanId);
    const provider = storable(init.attributes["terraform.provider"]) || "unknown";
    const startup = this.#startups.get(provider) ?? { provider, version: "", launches: 0, total_ms: 0, max_ms: 0 };
    if (this.#startups.size < MAX_PROVIDERS) this.#startups.set(provider, startup);
    startup.version ||= storable(init.attributes["terraform.provider.version"]);
    startup.launches += Number(launched);
    startup.total_ms += lengthMs(init);
    startup.max_ms = Math.max(startup.max_ms, lengthMs(init));
  }
}
