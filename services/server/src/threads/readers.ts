import { addAbortListener } from "node:events";
import { type Log, messageOf, pause } from "@tfwalk/host";
import type { Past } from "@tfwalk/store/query";
import type { Whose } from "@tfwalk/store/query/expectations";
import { tooSlow } from "../http/limits.ts";
import { refusal } from "../http/routes.ts";
import { MAINTENANCE_TASKS } from "../maintenance.ts";
import type { ServeOptions } from "../options.ts";
import { settleHistory } from "../sources.ts";
import { Pool } from "./pool.ts";
import type { Tasks } from "./worker.ts";

/** More than the cores of a small machine, so that a list is not kept waiting by a report and a maintenance task. */
const THREADS = 4;
const MAX_WAITING = 200;
/** At a stop, a maintenance task that is under way has this long, and so has closing the store. */
const STOP_MS = 500;

type Answer = Awaited<ReturnType<Tasks["answer"]>>;

/** Its length decides whether it is compressed. */
const responseOf = ({ body, status, headers }: Answer): Response =>
  new Response(body && new Uint8Array(body), {
    status,
    headers: [...headers, ["content-length", String(body?.byteLength ?? 0)]],
  });

/** The threads that read history. */
export class Readers {
  readonly #options: ServeOptions;
  readonly #pool: Pool;
  readonly #underWay = new Map<string, Promise<Answer>>();

  constructor(options: ServeOptions) {
    this.#options = options;
    this.#pool = new Pool(options, THREADS);
  }

  async answer(request: Request): Promise<Response> {
    return responseOf(await this.#ask(request));
  }

  /** In an incident everyone watches the same run. It is analysed once for all who ask at the same time. */
  async sharedAnswer(request: Request): Promise<Response> {
    const { url } = request;
    const answer = this.#underWay.get(url) ?? this.#ask(request).finally(() => this.#underWay.delete(url));
    this.#underWay.set(url, answer);
    return responseOf(await answer);
  }

  async #ask({ url, headers }: Request): Promise<Answer> {
    if (this.#pool.waiting >= MAX_WAITING) throw refusal(503, `${MAX_WAITING} requests wait already. Try again.`);
    const { requestTimeout } = this.#options;
    const late = AbortSignal.timeout(requestTimeout);
    return this.#pool.run("answer", [url, [...headers]], late).catch((error) => {
      throw late.aborted ? tooSlow(requestTimeout) : error;
    });
  }

  /** For the live view, which is made on the main thread. */
  get past(): Past {
    const late = () => AbortSignal.timeout(this.#options.requestTimeout);
    return {
      latestRuns: (series) => this.#pool.run("latestRuns", [series], late()),
      timeApply: (whose, steps) => this.#pool.run("timeApply", [whose, steps], late()),
      storedAmong: (ids) => this.#pool.run("storedAmong", [ids], late()),
    };
  }

  readonly expected = (whose: Whose) =>
    this.#pool.run("expected", [whose], AbortSignal.timeout(this.#options.requestTimeout));

  /** Until the signal. A failure is logged once, however often it comes in a row. */
  async maintain(log: Log, stop: AbortSignal): Promise<void> {
    const cutOff = new AbortController();
    addAbortListener(stop, () => setTimeout(() => cutOff.abort(), STOP_MS));
    const loops = MAINTENANCE_TASKS.map(async ({ what, everyMs, wanted }, index) => {
      let lastFault: string | undefined;
      while (!stop.aborted && (wanted?.(this.#options) ?? true)) {
        const fault = await this.#pool.run("maintain", [index], cutOff.signal).then(() => undefined, messageOf);
        if (fault && fault !== lastFault && !stop.aborted) log.warn(`Cannot ${what}: ${fault}`);
        lastFault = fault;
        await pause(everyMs, stop);
      }
    });
    await Promise.all(loops);
    await settleHistory(this.#options, AbortSignal.timeout(STOP_MS)).catch(() => {});
  }
}
