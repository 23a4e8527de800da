import { once } from "node:events";
import { getRequestListener } from "@hono/node-server";
import { type Host, hostService } from "@tfwalk/host/host";
import { frontApp } from "./http/app.ts";
import { listen } from "./http/listener.ts";
import { Intake } from "./intake/intake.ts";
import type { RecordSink } from "./intake/sink.ts";
import type { ServeOptions } from "./options.ts";
import { OwnToken } from "./own-token.ts";
import { openSources, type Sources } from "./sources.ts";
import { Stages } from "./stages/stages.ts";
import { Readers } from "./threads/readers.ts";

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
    const { url, origin, drain } = await listen(getRequestListener(app.fetch), options, log);
    own?.writeAddress(origin);
    // A browser sends no fragment, so the token stays out of every request's address.
    const link = own ? `To sign in, open ${origin}/#token=${own.token}\n` : "";
    process.stdout.write(`tfwalk is serving ${url}\n${link}`);

    host.unready = () => [];
    await Promise.all([
      fleet?.joinFleet(sources, readers, host),
      stages?.run(),
      readers.maintain(log, stop),
      stop.aborted || once(stop, "abort"),
    ]);
    await drain();
    return 0;
  });
