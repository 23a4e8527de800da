import { hostname } from "node:os";
import path from "node:path";
import { noPositions, openPositions } from "@tfwalk/tailer/follow/positions";
import { Tailer } from "@tfwalk/tailer/follow/tailer";
import { secretsOf } from "@tfwalk/tflog";
import { readerOptionsOf } from "../reader-flags.ts";
import { runContext } from "../run-context.ts";
import { hostService } from "../service-host.ts";
import { exposeMetrics } from "../service-metrics.ts";
import { stateDirectory } from "../state-directory.ts";
import type { TailFlags } from "./tail.ts";
import { toKafka, toThisProcess } from "./tail-destination.ts";

export const runTail = (patterns: string[], flags: TailFlags): Promise<void> =>
  hostService("tailer", flags, async (host) => {
    const { log, stop } = host;
    const state = stateDirectory(flags.state);
    const destination = flags.brokers ? toKafka(flags, host) : await toThisProcess(flags, host);
    if (patterns.length === 0) return (await destination.close()) ? 0 : 1;

    const onLockLost = (error: Error): never => {
      log.fatal(error.message);
      process.exit(1);
    };
    const positions = flags.state
      ? await openPositions(path.join(state, "positions", destination.name), log, onLockLost)
      : noPositions;
    const context = await runContext();
    const own = ["positions", "outbox", "traces"].map((name) => path.join(state, name));
    const tailer = new Tailer({
      patterns,
      excluded: flags.out ? [...own, path.resolve(flags.out)] : own,
      send: (batches, writtenAtMs) => destination.send(batches, { context, writtenAtMs }),
      keepsOpenRuns: destination.keepsOpenRuns,
      positions,
      reader: { ...readerOptionsOf(flags), secrets: secretsOf([], process.env) },
      sourceOf: (file) => `${hostname()}:${file}`,
      endAfterMs: flags.endAfter,
      maxSilenceMs: flags.maxSilence,
      log,
    });

    const { stats } = tailer;
    host.unready = destination.unready;
    exposeMetrics(host.meter, {
      ...destination.readings,
      tfwalk_open_runs: () => tailer.openFiles.reduce((sum, file) => sum + file.openRuns, 0),
      tfwalk_unread_bytes: () => tailer.openFiles.reduce((sum, file) => sum + file.unreadBytes, 0),
      tfwalk_bytes: () => ["direction", { in: stats.bytesIn, out: destination.stats.bytesOut }],
      tfwalk_dropped: () => ["reason", { ...destination.stats.dropped, unreadable_file: stats.unreadableFiles }],
    });

    let problem: string | undefined;
    if (flags.once) {
      problem = await tailer.once(stop);
    } else {
      log.info(`Following ${patterns.join(", ")}.`);
      // With neither Kafka nor a position to come back to, a run that is left open would never be ended.
      await tailer.follow(stop, Boolean(flags.endOnStop) || !(flags.brokers || flags.state));
    }
    if (problem) log.error(problem);
    await positions.close();
    const delivered = await destination.close();
    // A sidecar that was told to stop has kept what it could not ship, and must not make its pod look failed.
    return flags.once && (problem || !delivered || stats.unreadableFiles > 0 || stop.aborted) ? 1 : 0;
  });
