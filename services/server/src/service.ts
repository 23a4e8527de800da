import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { hostService } from "@tfwalk/service/host";
import { reasonOf } from "@tfwalk/service/terminal";
import { frontApp } from "./http/app.ts";
import type { ServeOptions } from "./options.ts";
import { openSources } from "./sources.ts";
import { Readers } from "./threads/readers.ts";

/** A caller has this long to send its request. */
const RECEIVE_MS = 10_000;
/** At a stop, answers that are under way have this long. */
const DRAIN_MS = 2000;

async function listen(server: Server, { host, port }: ServeOptions): Promise<string> {
  await once(server.listen(port, host), "listening").catch((error) => {
    throw new Error(`Cannot listen on ${host}, port ${port}: ${reasonOf(error)}. See --host and --port.`);
  });
  return `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
}

async function drain(server: Server): Promise<void> {
  setTimeout(() => server.closeAllConnections(), DRAIN_MS);
  await once(server.close(), "close");
}

export const runServer = (options: ServeOptions): Promise<void> =>
  hostService("serve", options, async (host) => {
    const { log, stop } = host;
    const readers = new Readers(options);
    const sources = await openSources(options, log);
    const fleet = options.database ? await import("./fleet/join-fleet.ts") : undefined;

    const app = frontApp(sources, readers, () => (stop.aborted ? ["stopping"] : host.unready()));
    const server = createServer(
      { requestTimeout: RECEIVE_MS, connectionsCheckingInterval: 1000 },
      getRequestListener(app.fetch),
    );
    process.stdout.write(`tfwalk is serving ${await listen(server, options)}\n`);

    host.unready = () => [];
    await Promise.all([
      fleet?.joinFleet(sources, host),
      readers.doChores(log, stop),
      stop.aborted || once(stop, "abort"),
    ]);
    await drain(server);
    return 0;
  });
