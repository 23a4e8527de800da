import { addAbortListener } from "node:events";
import { type Log, messageOf, pause } from "@tfwalk/host";
import type { Whose } from "@tfwalk/model/expected";
import type { Grant } from "@tfwalk/model/grant";
import type { Past } from "@tfwalk/store/query";
import { tooSlow } from "../http/limits.ts";
import { refusal } from "../http/routes.ts";
import { MAINTENANCE_TASKS } from "../maintenance.ts";
import type { ServeOptions } from "../options.ts";
import { settleHistory } from "../sources.ts";
import { Pool } from "./pool.ts";
import { SharedWork } from "./shared-work.ts";
import { Turns } from "./turns.ts";
import type { Tasks } from "./worker.ts";

/** More than the cores of a small machine, so that a list is not kept waiting by a report and a maintenance task. */
const WORKERS = 4;
/** Of one caller. */
const MAX_WAITING = 200;
/** A new worker costs more than the rest of a quick answer, so work that nobody wants has this long to end by itself. */
const GRACE_MS = 500;
/** The callers that serve itself is. No token has such a name. */
const [LIVE_VIEW, MAINTENANCE] = ["\nlive view", "\nmaintenance"];
/** At a stop, closing the store has this long. */
const STOP_MS = 500;

type Answer = Awaited<ReturnType<Tasks["answer"]>>;

/** Its length decides whether it is compressed. */
const responseOf = ({ body, status, headers }: Answer): Response =>
  new Response(body && new Uint8Array(body), {
    status,
    headers: [...headers, ["content-length", String(body?.byteLength ?? 0)]],
  });

/** The workers that read history. */
export class Readers {
  readonly #options: ServeOptions;
  readonly #pool: Pool;
  readonly #turns = new Turns(WORKERS);
  readonly #shared = new SharedWork<Answer>();

  constructor(options: ServeOptions) {
    this.#options = options;
    this.#pool = new Pool(options, WORKERS);
  }

  async answer(request: Request, grant: Grant): Promise<Response> {
    return responseOf(await this.#ask(request, grant, request.signal));
  }

  /** In an incident everyone watches the same run. It is analysed once for all of one scope who ask at once. */
  async sharedAnswer(request: Request, grant: Grant): Promise<Response> {
    const key = JSON.stringify([request.url, grant.projects]);
    return responseOf(await this.#shared.join(key, request.signal, (unwanted) => this.#ask(request, grant, unwanted)));
  }

  async #ask({ url, headers }: Request, { name, projects }: Grant, unwanted: AbortSignal): Promise<Answer> {
    const caller = name || (headers.get("authorization") ?? "");
    if (this.#turns.waitingOf(caller) >= MAX_WAITING) {
      throw refusal(503, `${MAX_WAITING} requests with this token are already waiting. Try again.`);
    }
    const { requestTimeout } = this.#options;
    const late = AbortSignal.timeout(requestTimeout);
    return this.#run(caller, "answer", [url, [...headers], projects], AbortSignal.any([unwanted, late])).catch(
      (error) => {
        if (unwanted.aborted) throw refusal(408, "The caller has left.");
        throw late.aborted ? tooSlow(requestTimeout) : error;
      },
    );
  }

  #run<Name extends keyof Tasks>(
    caller: string,
    name: Name,
    parameters: Parameters<Tasks[Name]>,
    giveUp: AbortSignal,
  ): Promise<Awaited<ReturnType<Tasks[Name]>>> {
    return this.#turns.take(caller, giveUp, () => {
      const cutOff = new AbortController();
      const listening = addAbortListener(giveUp, () => setTimeout(() => cutOff.abort(), GRACE_MS));
      return this.#pool.run(name, parameters, cutOff.signal).finally(() => listening[Symbol.dispose]());
    });
  }

  /** For the live view, which is made on the main thread. */
  get past(): Past {
    const late = () => AbortSignal.timeout(this.#options.requestTimeout);
    return {
      latestRuns: (series) => this.#run(LIVE_VIEW, "latestRuns", [series], late()),
      timeApply: (whose, steps) => this.#run(LIVE_VIEW, "timeApply", [whose, steps], late()),
      storedAmong: (ids) => this.#run(LIVE_VIEW, "storedAmong", [ids], late()),
    };
  }

  readonly expected = (whose: Whose) =>
    this.#run(LIVE_VIEW, "expected", [whose], AbortSignal.timeout(this.#options.requestTimeout));

  /** Whether runs that were sent wait for the stages, and no serve is at them. */
  readonly isUnattended = (stop: AbortSignal) => this.#run(MAINTENANCE, "isUnattended", [], stop);

  /** Until the signal. A failure is logged once, however often it comes in a row. */
  async maintain(log: Log, stop: AbortSignal): Promise<void> {
    const loops = MAINTENANCE_TASKS.map(async ({ what, everyMs, wanted }, index) => {
      let lastFault: string | undefined;
      while (!stop.aborted && (wanted?.(this.#options) ?? true)) {
        const fault = await this.#run(MAINTENANCE, "maintain", [index], stop).then(() => undefined, messageOf);
        if (fault && fault !== lastFault && !stop.aborted) log.warn(`Cannot ${what}: ${fault}`);
        lastFault = fault;
        await pause(everyMs, stop);
      }
    });
    await Promise.all(loops);
    await settleHistory(this.#options, AbortSignal.timeout(STOP_MS)).catch(() => {});
  }
}
