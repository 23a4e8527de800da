import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { type Host, hostService } from "@tfwalk/host/host";
import { reasonOf } from "@tfwalk/host/terminal";
import { frontApp } from "./http/app.ts";
import { Intake } from "./intake/intake.ts";
import type { RecordSink } from "./intake/sink.ts";
import type { ServeOptions } from "./options.ts";
import { OwnToken } from "./own-token.ts";
import { openSources, type Sources } from "./sources.ts";
import { Stages } from "./stages/stages.ts";
import { Readers } from "./threads/readers.ts";

/** A caller has this long to send its request's headers, and with records over a slow uplink, all of it. */
const [RECEIVE_MS, UPLOAD_MS] = [10_000, 300_000];
/** At a stop, answers that are under way have this long. */
const DRAIN_MS = 2000;

const urlOf = (host: string, port: number): string => `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;

async function listen(server: Server, { host, port }: ServeOptions): Promise<AddressInfo> {
  await once(server.listen(port, host), "listening").catch((error) => {
    throw new Error(`Cannot listen on ${host}, port ${port}: ${reasonOf(error)}. See --host and --port.`);
  });
  return server.address() as AddressInfo;
}

async function drain(server: Server): Promise<void> {
  setTimeout(() => server.closeAllConnections(), DRAIN_MS);
  await once(server.close(), "close");
}

async function toKafka(sources: Sources, host: Host): Promise<RecordSink> {
  const [{ KafkaSink }, { HandOver }] = [await import("./intake/kafka-sink.ts"), await import("./stages/hand-over.ts")];
  const sink = new HandOver(new KafkaSink(sources.options, host), sources);
  void sink.run(host.stop);
  return sink;
}

export const runServer = (options: ServeOptions): Promise<void> =>
  hostService("serve", options, async (host) => {
    const { log, stop } = host;
    const readers = new Readers(options);
    const sources = await openSources(options, log);
    const fleet = options.database ? await import("./fleet/join-fleet.ts") : undefined;
    const stages = options.brokers ? undefined : new Stages(options, readers, host);
    const intake = new Intake(options, stages ?? (await toKafka(sources, host)), host);

    const own = options.token || options.behindProxy ? undefined : new OwnToken(options.state, log);
    const app = frontApp(sources, readers, intake, () => (stop.aborted ? ["stopping"] : host.unready()), own);
    const server = createServer(
      { headersTimeout: RECEIVE_MS, requestTimeout: UPLOAD_MS, connectionsCheckingInterval: 1000 },
      getRequestListener(app.fetch),
    );
    const { address, port } = await listen(server, options);
    const { origin } = new URL(urlOf(address, port));
    own?.writeAddress(origin);
    // A browser sends no fragment, so the token stays out of every request's address.
    const link = own ? `To sign in, open ${origin}/#token=${own.token}\n` : "";
    process.stdout.write(`tfwalk is serving ${urlOf(options.host, port)}\n${link}`);

    host.unready = () => [];
    await Promise.all([
      fleet?.joinFleet(sources, readers, host),
      stages?.run(),
      readers.maintain(log, stop),
      stop.aborted || once(stop, "abort"),
    ]);
    await drain(server);
    return 0;
  });
