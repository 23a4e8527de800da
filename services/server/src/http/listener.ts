import { once } from "node:events";
import { createServer, type RequestListener, type Server } from "node:http";
import { createServer as createTlsServer, type Server as TlsServer } from "node:https";
import { type AddressInfo, isIPv6 } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "@tfwalk/host";
import { isExecutable } from "@tfwalk/host/self";
import { reasonOf } from "@tfwalk/host/terminal";
import type { ServeOptions } from "../options.ts";
import { type Certificate, keepRenewed, readCertificate } from "./certificate.ts";

/** A caller has this long for the handshake of TLS, and again for its request's headers. */
const HEADERS_MS = 10_000;
/** And this long for the whole request, which may be records on a slow line. */
const REQUEST_MS = 300_000;
/** At a stop, answers that are under way have this long. */
const DRAIN_MS = 2000;

export interface Listener {
  /** By the name in `--host`. */
  url: string;
  /** For a browser or a command on this machine. */
  origin: string;
  drain(): Promise<void>;
}

async function open(answer: RequestListener, host: string, port: number, certificate?: Certificate): Promise<Server> {
  const limits = { headersTimeout: HEADERS_MS, requestTimeout: REQUEST_MS, connectionsCheckingInterval: 1000 };
  const server = certificate
    ? createTlsServer({ ...limits, ...certificate.pem, handshakeTimeout: HEADERS_MS }, answer)
    : createServer(limits, answer);
  await once(server.listen(port, host), "listening").catch((error) => {
    throw new Error(`Cannot listen on ${host}, port ${port}: ${reasonOf(error)}. See --host and --port.`);
  });
  return server;
}

/** Frees the port at once, and gives the answers that are under way some time. */
async function close(server: Server, graceMs: number): Promise<void> {
  await Promise.race([once(server.close(), "close"), sleep(graceMs)]);
  server.closeAllConnections();
}

/** By its address, since `localhost` can lead to another user's listener. Not so under TLS, where that has no key. */
const localName = (address: string, leaf: Certificate["leaf"] | undefined): string =>
  leaf && !leaf.checkIP(address) && leaf.checkHost("localhost") ? "localhost" : address;

export async function listen(answer: RequestListener, options: ServeOptions, log: Log): Promise<Listener> {
  const { host } = options;
  const certificate = options.tlsCert ? readCertificate(options) : undefined;
  let server = await open(answer, host, options.port, certificate);
  const { address, port } = server.address() as AddressInfo;
  async function renew(renewed: Certificate): Promise<void> {
    if (!isExecutable) return (server as TlsServer).setSecureContext(renewed.pem);
    // The executable's runtime cannot, so a new server takes over the port. A caller who is yet to be accepted is reset.
    void close(server, REQUEST_MS);
    server = await open(answer, address, port, renewed);
  }
  const stopRenewing = certificate && keepRenewed(certificate, renew, options, log);
  const urlOf = (name: string) => `${certificate ? "https" : "http"}://${isIPv6(name) ? `[${name}]` : name}:${port}`;
  return {
    url: urlOf(host),
    origin: new URL(urlOf(localName(address, certificate?.leaf))).origin,
    drain() {
      stopRenewing?.();
      return close(server, DRAIN_MS);
    },
  };
}
