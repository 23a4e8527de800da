import { once } from "node:events";
import { createServer } from "node:http";
import { constants } from "node:os";
import type { Meter } from "@opentelemetry/api";
import type { Logger } from "pino";
import { messageOf, RefusedError } from "./dependency.ts";
import { createLogger } from "./logger.ts";
import type { Telemetry } from "./telemetry/sdk.ts";

export interface ServiceOptions {
  metricsPort?: number;
  metricsHost?: string;
  logLevel: string;
}

export interface Host {
  log: Logger;
  /** Aborted by SIGTERM or SIGINT. */
  stop: AbortSignal;
  /** Only with `--metrics-port`: the SDK is slow to load. */
  meter?: Meter;
  /** The service sets this. It gives what stands in the way of its work. */
  unready(): string[];
  /** The service sets this, if another of its threads has metrics. */
  otherMetrics?: Telemetry["collect"];
}

function stopSignal(log: Logger): AbortSignal {
  const stop = new AbortController();
  for (const name of ["SIGTERM", "SIGINT"] as const) {
    process.on(name, () => {
      // Whatever is cut short here is done again at the next start.
      if (stop.signal.aborted) process.exit(128 + constants.signals[name]);
      log.info(`Stopping on ${name}.`);
      stop.abort();
    });
  }
  return stop.signal;
}

async function serve({ metricsPort, metricsHost }: ServiceOptions, telemetry: Telemetry, host: Host): Promise<void> {
  const server = createServer((request, response) => {
    const route = request.url?.split("?")[0];
    if (route === "/metrics") return telemetry.handleRequest(request, response);
    const known = route === "/healthz" || route === "/readyz";
    const problems = route !== "/readyz" ? [] : host.stop.aborted ? ["stopping"] : host.unready();
    response.writeHead(known ? (problems.length > 0 ? 503 : 200) : 404, { "content-type": "text/plain" });
    response.end(`${known ? problems.join("\n") || "ok" : "try /metrics, /healthz or /readyz"}\n`);
  });
  await once(server.listen(metricsPort, metricsHost), "listening").catch((error) => {
    throw new Error(`Cannot serve --metrics-port ${metricsPort}: ${messageOf(error)}`);
  });
}

/** Gives a service its log, signals, metrics and HTTP routes, and ends the process with the exit code that it gives. */
export async function hostService(
  name: string,
  flags: ServiceOptions,
  service: (host: Host) => Promise<number>,
): Promise<void> {
  const log = createLogger(`tfwalk-${name}`, flags.logLevel);
  const host: Host = { log, stop: stopSignal(log), unready: () => ["starting"] };
  const fail = (error: unknown): number => {
    // A refusal was logged where it happened.
    if (!(error instanceof RefusedError)) log.fatal(messageOf(error));
    return 1;
  };
  // Node's own report would not be JSON, and could print an error's properties, which may hold a password.
  process.on("uncaughtException", (error) => process.exit(fail(error.stack)));
  process.removeAllListeners("warning").on("warning", ({ message }) => log.warn(message));

  let telemetry: Telemetry | undefined;
  const run = async (): Promise<number> => {
    if (flags.metricsPort) {
      const { startTelemetry } = await import("./telemetry/sdk.ts");
      telemetry = startTelemetry({
        serviceName: `tfwalk-${name}`,
        log,
        otherMetrics: async () => (await host.otherMetrics?.()) ?? [],
      });
      host.meter = telemetry.meter;
      await serve(flags, telemetry, host);
    }
    return service(host);
  };
  const code = await run().catch(fail);
  await telemetry?.shutdown();
  // A request that was given up would keep the process alive.
  process.stdout.write("", () => process.exit(code));
}
