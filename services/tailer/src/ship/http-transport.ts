import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { type Dependency, OutageError } from "@tfwalk/host";
import { type HttpClient, httpClient, retryAfterMs } from "@tfwalk/host/http";
import { cannotReach, isTeamToken, routeAt } from "@tfwalk/host/server-access";
import { printable } from "@tfwalk/host/terminal";
import {
  isReceipt,
  MAX_PACKED_BYTES,
  MAX_REQUEST_RECORDS,
  RECORDS_ROUTE,
  RECORDS_TYPE,
  type Receipt,
} from "@tfwalk/stream/http-protocol";
import type { KeyedRecord } from "./outbox.ts";
import { BusyError, OnlyReadsError, type Refusal, TokenRefusedError, type Transport } from "./transport.ts";

/** Before packing, so that a request is within the server's limits whatever it holds. */
const REQUEST_BYTES = MAX_PACKED_BYTES / 2;
const TIMEOUT_MS = 30_000;
/** An answer that takes longer is still waited for, but the server then counts as failing. */
const SLOW_MS = 10_000;
const BUSY_WAIT_MS = { least: 1000, most: 300_000 };
const MAX_ANSWER_BYTES = 4 * 2 ** 20;
const MAX_REASON_LENGTH = 300;

class TooLargeError extends Error {}

function jsonOf(bytes: Buffer): unknown {
  try {
    return JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}

/** Posts records to `tfwalk serve`. None leaves before the server has said that this token may send. */
export class HttpTransport implements Transport {
  readonly name: string;
  readonly health: Dependency;
  /** Each request costs the server a transaction. */
  readonly paceMs = 500;
  sendsOn: Transport["sendsOn"] = {};
  readonly #token: string;
  readonly #client: HttpClient;
  #maySend = false;
  #requestBytes = REQUEST_BYTES;
  #closed = false;

  constructor(server: string, token: string, health: Dependency) {
    this.name = server;
    this.health = health;
    this.#token = token;
    this.#client = httpClient(routeAt(server, RECORDS_ROUTE), TIMEOUT_MS);
  }

  async probe(): Promise<void> {
    const { sendsSpans, sendsNotices } = await this.#attempt([]);
    this.sendsOn = { spans: sendsSpans, notices: sendsNotices };
  }

  async send(records: KeyedRecord[], onRefused: (refusal: Refusal) => void): Promise<number> {
    if (!this.#maySend) await this.probe();
    const lines: Buffer[] = [];
    let bytes = 0;
    for (const { value } of records.slice(0, MAX_REQUEST_RECORDS)) {
      const line = Buffer.from(`${value}\n`);
      if (lines.length > 0 && bytes + line.length > this.#requestBytes) break;
      lines.push(line);
      bytes += line.length;
    }
    const refuse = (kind: Refusal["kind"], count: number, runId: unknown, reason: string): void => {
      const whose = typeof runId === "string" ? `run ${this.#shown(runId)}` : "some events";
      onRefused({ kind, records: count, message: `${this.name} refused ${whose}: ${this.#shown(reason)}.` });
    };
    try {
      for (const one of (await this.#attempt(lines)).refused) refuse("refused", one.records, one.runId, one.reason);
      return lines.length;
    } catch (error) {
      if (!(error instanceof TooLargeError)) throw error;
      if (lines.length > 1) {
        this.#requestBytes = bytes >> 1;
        return 0;
      }
      refuse(
        "too_large",
        1,
        records[0]?.key,
        "one record alone is too large. Raise the request size limit of the proxy in front of the server",
      );
      return 1;
    }
  }

  close(): void {
    this.#closed = true;
    this.#client.close();
  }

  async #attempt(lines: Buffer[]): Promise<Receipt> {
    const late = new OutageError(`${this.name} gave no answer in ${SLOW_MS / 1000}s`);
    const slow = setTimeout(() => this.health.failed(late), SLOW_MS).unref();
    try {
      const receipt = await this.#post(lines);
      this.#maySend = true;
      this.health.answered();
      return receipt;
    } catch (error) {
      if (error instanceof OutageError && !(error instanceof BusyError) && !this.#closed) this.health.failed(error);
      throw error;
    } finally {
      clearTimeout(slow);
    }
  }

  async #post(lines: Buffer[]): Promise<Receipt> {
    const isProbe = lines.length === 0;
    const { status, headers, json } = await this.#request(
      isProbe ? undefined : await promisify(gzip)(Buffer.concat(lines)),
    ).catch((error) => {
      throw new OutageError(cannotReach(this.name, error), { cause: error });
    });
    if (status === 200 && isReceipt(json)) return json;
    if (status === 413 && !isProbe) throw new TooLargeError();

    // Only serve's own word drops records. A proxy that refuses may be mended.
    const { version, error } = (json ?? {}) as { version?: unknown; error?: unknown };
    const reason = version === 1 && typeof error === "string" ? this.#shown(error) : undefined;
    // A 403 may also be for the name that serve was called by, and a 405 for a wrong path.
    const mayNotSend = headers["www-authenticate"]?.includes("insufficient_scope");
    if (reason && !this.#maySend && (mayNotSend || (status === 405 && !isTeamToken(this.#token))))
      throw new OnlyReadsError("the token in TFWALK_TOKEN may only read");
    if (reason && (status === 401 || mayNotSend))
      throw new TokenRefusedError(`${this.name} refused the token in TFWALK_TOKEN: ${reason}`);

    const answered = `${this.name} answered ${status}`;
    if (headers.location) throw new OutageError(`${answered}, a redirect. Give the server's own address`);
    if (status === 429) {
      const waitMs = Math.min(Math.max(retryAfterMs(headers) ?? 0, BUSY_WAIT_MS.least), BUSY_WAIT_MS.most);
      throw new BusyError(`${answered}: ${reason ?? "too many requests"}`, waitMs);
    }
    throw new OutageError(reason ? `${answered}: ${reason}` : `${answered}, and not as tfwalk serve does`);
  }

  async #request(packed?: Buffer) {
    const ask = () => {
      if (this.#closed) throw new Error("tfwalk is stopping");
      const headers = { authorization: `Bearer ${this.#token}`, "content-type": RECORDS_TYPE };
      return this.#client.request(packed ? { ...headers, "content-encoding": "gzip" } : headers, packed ?? "");
    };
    const { status, headers, bytes } = await ask().catch((error: Error) => {
      // A connection that was kept open may be closed just as it is used. That is no outage.
      if (this.health.up && error.message === "ECONNRESET") return ask();
      throw error;
    });
    return { status, headers, json: jsonOf(await bytes(MAX_ANSWER_BYTES)) };
  }

  /** The server's words, fit to be part of a sentence in a CI log. */
  #shown(text: string): string {
    const masked = this.#token.length < 8 ? text : text.replaceAll(this.#token, "***");
    return printable(masked.slice(0, MAX_REASON_LENGTH)).replace(/\.$/, "");
  }
}
