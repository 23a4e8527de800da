// Every HTTP request that tfwalk makes. None follows a redirect, so what it carries reaches only the host that was named.
import type { IncomingHttpHeaders } from "node:http";
import { unescape as percentDecode } from "node:querystring";
import { pipeline } from "node:stream";
import type { SecureContextOptions } from "node:tls";
import { createGunzip } from "node:zlib";
import pTimeout from "p-timeout";
import { proxyFor } from "./proxy.ts";
import { direct, proxied, type Transport } from "./transport.ts";

/** A longer timer fires at once. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** A request that got no whole answer. Its message is fit to print: the network's own errors quote the URL. */
class RequestError extends Error {
  /** Where Node's own errors have theirs. */
  readonly code = this.message;
}

export interface HttpResponse {
  status: number;
  headers: IncomingHttpHeaders;
  /** Read it, or call `bytes`, so that the connection is free again. */
  body: AsyncIterable<Buffer>;
  /** The body, cut off at this length. */
  bytes(most: number): Promise<Buffer>;
}

export interface HttpClient {
  /** A request with a body is a POST. It and the reading of its answer fail only with a `RequestError`. */
  request(headers: Record<string, string>, body?: string | Uint8Array): Promise<HttpResponse>;
  /** Ends the requests under way. An idle client need not be closed. */
  close(): void;
}

/** Seconds or a date. A date is held against the server's own clock, which ours may differ from. */
export function retryAfterMs({ "retry-after": text = "", date = "" }: IncomingHttpHeaders): number | undefined {
  const ms = /^\d+(\.\d+)?$/.test(text) ? Number(text) * 1000 : Date.parse(text) - (Date.parse(date) || Date.now());
  return ms > 0 ? ms : undefined;
}

function reasonOf({ code, message }: NodeJS.ErrnoException): string {
  const [, proxyStatus] = /^Proxy .*\((\d{3})\)/.exec(message) ?? [];
  if (proxyStatus) return `the proxy answered HTTP ${proxyStatus}`;
  if (code === "UND_ERR_SOCKET") return "ECONNRESET";
  return typeof code === "string" ? code : "network error";
}

async function transportFor(url: URL, timeoutMs: number, tls?: SecureContextOptions): Promise<Transport> {
  const proxy = proxyFor(url);
  if (!proxy) return direct(url, tls);
  if (URL.canParse(proxy) && /^(https?|socks5?):/i.test(proxy)) return proxied(url, proxy, timeoutMs, tls);
  throw new RequestError("the proxy that the environment names is not an http, https or socks5 URL");
}

/** A user and password in the address become basic authentication. `timeoutMs` is for a request and all its answer. */
export function httpClient(address: string | URL, timeoutMs: number, tls?: SecureContextOptions): HttpClient {
  const url = new URL(address);
  const limitMs = Math.min(Math.ceil(timeoutMs), MAX_TIMEOUT_MS);
  const defaults: Record<string, string> = { "user-agent": "tfwalk" };
  if (url.username || url.password)
    defaults.authorization = `Basic ${Buffer.from(percentDecode(`${url.username}:${url.password}`)).toString("base64")}`;
  let transport: Promise<Transport> | undefined;

  async function request(given: Record<string, string>, sent?: string | Uint8Array): Promise<HttpResponse> {
    transport ??= transportFor(url, limitMs, tls);
    const carrier = await transport;
    const signal = AbortSignal.timeout(limitMs);
    function fail(error: NodeJS.ErrnoException): never {
      const isLate = signal.aborted || /^UND_ERR_\w+_TIMEOUT$/.test(String(error.code));
      throw new RequestError(isLate ? `no answer in ${limitMs / 1000}s` : reasonOf(error));
    }
    const own = Object.entries(given).map(([name, value]) => [name.toLowerCase(), value]);
    const asking = carrier.request({
      method: sent === undefined ? "GET" : "POST",
      headers: { ...defaults, ...Object.fromEntries(own) },
      body: sent,
      signal,
    });
    const answer = await pTimeout(asking, { milliseconds: Number.POSITIVE_INFINITY, signal }).catch(fail);
    const { headers } = answer;
    async function* read(): AsyncGenerator<Buffer> {
      try {
        yield* headers["content-encoding"] === "gzip" ? pipeline(answer.body, createGunzip(), () => {}) : answer.body;
      } catch (error) {
        fail(error as Error);
      }
    }
    const body = read();
    async function bytes(most: number): Promise<Buffer> {
      const chunks: Buffer[] = [];
      let length = 0;
      for await (const chunk of body) {
        chunks.push(chunk);
        length += chunk.length;
        if (length >= most) break;
      }
      return Buffer.concat(chunks, Math.min(length, most));
    }
    return { status: answer.statusCode, headers, body, bytes };
  }

  return { request, close: () => void transport?.then((carrier) => carrier.destroy()).catch(() => {}) };
}
