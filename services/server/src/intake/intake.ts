// The route that takes records. The main thread only moves their bytes: they are unpacked and judged by workers.
import { setMaxListeners } from "node:events";
import type { IncomingMessage } from "node:http";
import { audiencesOf } from "@tfwalk/export/alerts/slowdown";
import { Dependency, messageOf, OutageError } from "@tfwalk/host";
import type { Host } from "@tfwalk/host/host";
import { exposeMetrics } from "@tfwalk/host/readings";
import { type Grant, overlaps } from "@tfwalk/model/grant";
import type { Owner } from "@tfwalk/store/history";
import { gathering } from "@tfwalk/stream";
import type { Receipt, RefusedRecords } from "@tfwalk/stream/http-protocol";
import type { Context, Handler } from "hono";
import pTimeout from "p-timeout";
import { refusal } from "../http/routes.ts";
import type { ServeOptions } from "../options.ts";
import { Pool } from "../threads/pool.ts";
import type { Admitted } from "./admission.ts";
import { Allowances, type Holding, TryLater } from "./allowances.ts";
import { type Body, type RefusedRequest, receive } from "./body.ts";
import type { RefusedLine } from "./read-record.ts";
import type { RecordSink } from "./sink.ts";

/** A token has one task at a time, so one that floods leaves a worker to the others. */
const WORKERS = 2;
const ANSWER_MS = 20_000;
const OPEN_RUNS_RETRY_SECONDS = 5;

interface Asked {
  grant: Grant;
  body: Body;
}

/** A run has one entry, with its first reason. */
function receiptOf(lines: RefusedLine[]): Receipt {
  const refused = new Map<string | undefined, RefusedRecords>();
  for (const line of lines) {
    const entry = refused.get(line.runId) ?? { ...line, records: 0 };
    entry.records++;
    refused.set(line.runId, entry);
  }
  return { version: 1, refused: [...refused.values()] };
}

/** Behind Kafka both are the pipeline's to send, as they are for a runner with `--brokers`. */
function sentOn(options: ServeOptions, grant: Grant): Pick<Receipt, "sendsSpans" | "sendsNotices"> {
  const heard = audiencesOf(options).flatMap(({ projects }) => projects);
  const isHeard = heard.some((one) => grant.projects.some((other) => overlaps(one, other)));
  return {
    sendsSpans: Boolean(options.brokers || options.backend),
    sendsNotices: Boolean(options.brokers) || isHeard,
  };
}

/** Of two notes of one run, the later. */
const eachOnce = (progress: Owner[]): Owner[] => [
  ...new Map(
    progress
      .toSorted((a, b) => a.events - b.events || Number(a.state === "ended") - Number(b.state === "ended"))
      .map((owner) => [owner.id, owner]),
  ).values(),
];

export class Intake {
  readonly #records = { admitted: 0, refused: 0 };
  #deferred = 0;
  readonly #options: ServeOptions;
  readonly #sink: RecordSink;
  readonly #stop: AbortSignal;
  readonly #history: Dependency;
  readonly #allowances = new Allowances();
  /** By grant: two tokens of one name may differ in it. */
  readonly #judges = new Map<string, (asked: Asked[]) => Promise<Map<Asked, Admitted | RefusedRequest | undefined>>>();
  /** Started by the first request, since most servers are sent nothing. */
  #pool: Pool | undefined;
  readonly #noteProgress = gathering<Owner>((progress) =>
    this.#inWorker((pool) => pool.run("noteProgress", [eachOnce(progress)], this.#stop)),
  );

  constructor(options: ServeOptions, sink: RecordSink, { log, stop, meter }: Host) {
    this.#options = options;
    this.#sink = sink;
    this.#stop = stop;
    // Each token's task listens to it.
    setMaxListeners(0, stop);
    this.#history = new Dependency("history for admitting records", log);
    exposeMetrics(meter, {
      tfwalk_sent_records: () => ["outcome", this.#records],
      tfwalk_deferred_requests: () => this.#deferred,
    });
  }

  readonly handle: Handler<{ Bindings: { incoming: IncomingMessage } }> = async (c) => {
    try {
      return c.json(await this.#take(c.env.incoming, c.var));
    } catch (error) {
      const isOutage = error instanceof OutageError || this.#stop.aborted;
      const failure = isOutage ? new TryLater(503, "The server cannot keep records now. Its log says why.") : error;
      if (failure instanceof TryLater) {
        this.#deferred++;
        c.header("retry-after", String(failure.seconds));
      }
      throw failure;
    }
  };

  async #take(request: IncomingMessage, { grant, admitAgain }: Context["var"]): Promise<Receipt> {
    const allowances = this.#allowances;
    await allowances.requireRate(grant.name);
    allowances.charge(grant.name, { requests: 1 });
    const holding = allowances.begin(grant.name);
    // What it holds is released when the work ends, which may be after the answer.
    let body: Body;
    try {
      body = await this.#receive(request, grant, holding);
      await admitAgain();
    } catch (error) {
      holding.release();
      throw error;
    }
    const fallback = (): never => {
      throw new TryLater(503, `The records were not stored within ${ANSWER_MS / 1000} s.`);
    };
    return pTimeout(this.#keep({ grant, body }).finally(holding.release), { milliseconds: ANSWER_MS, fallback });
  }

  async #receive(request: IncomingMessage, { name }: Grant, { hold }: Holding): Promise<Body> {
    const body = await receive(request, (bytes) => {
      this.#allowances.charge(name, { bytes });
      hold(bytes);
    });
    if (!body.gzip) return body;
    hold(body.unpackedBytes);
    this.#allowances.charge(name, { bytes: Math.max(0, body.unpackedBytes - body.bytes.length) });
    return body;
  }

  async #keep(asked: Asked): Promise<Receipt> {
    if (asked.body.bytes.length === 0) return { ...receiptOf([]), ...sentOn(this.#options, asked.grant) };
    const verdict = (await this.#judgeOf(asked.grant)([asked])).get(asked) as Admitted | RefusedRequest;
    if ("status" in verdict) {
      const { status, message } = verdict;
      throw status === 429 ? new TryLater(status, message, OPEN_RUNS_RETRY_SECONDS) : refusal(status, message);
    }
    const { records, refused, progress } = verdict;
    const tooLarge: RefusedLine[] = [];
    if (records.length > 0) {
      await this.#sink.append(records, asked.grant.name, ({ key }) =>
        tooLarge.push({ runId: key, reason: "Kafka refused a record as too large. Raise its max.message.bytes." }),
      );
    }
    // Before the answer, since the sender's next request may come to another replica.
    if (progress.length > 0) await this.#noteProgress(progress);
    this.#records.admitted += records.length - tooLarge.length;
    this.#records.refused += refused.length + tooLarge.length;
    return receiptOf([...refused, ...tooLarge]);
  }

  #judgeOf(grant: Grant) {
    const key = JSON.stringify(grant);
    const judge =
      this.#judges.get(key) ??
      gathering(async (asked: Asked[]) => {
        const bodies = asked.map(({ body }) => body);
        const { requests, newRuns } = await this.#inWorker((pool) => pool.run("admit", [grant, bodies], this.#stop));
        this.#allowances.charge(grant.name, { runs: newRuns });
        return new Map(asked.map((one, at) => [one, requests[at]]));
      });
    this.#judges.set(key, judge);
    return judge;
  }

  /** An error loses its class on the way from a worker, so every failure there counts as history's. */
  async #inWorker<Result>(work: (pool: Pool) => Promise<Result>): Promise<Result> {
    this.#pool ??= new Pool(this.#options, WORKERS);
    try {
      const result = await work(this.#pool);
      this.#history.answered();
      return result;
    } catch (error) {
      const problem = new OutageError(`Cannot admit records, so they wait with their senders: ${messageOf(error)}`);
      if (!this.#stop.aborted) this.#history.failed(problem);
      throw problem;
    }
  }
}
