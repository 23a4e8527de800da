import { hostname } from "node:os";
import path from "node:path";
import { hostService } from "@tfwalk/host/host";
import { exposeMetrics, notConnected } from "@tfwalk/host/readings";
import { stateDirectory } from "@tfwalk/host/state-directory";
import { secretsOf } from "@tfwalk/log";
import { readerOptionsOf } from "@tfwalk/trace/input/reader-settings";
import { openDestination } from "./destination.ts";
import { DiskHealth } from "./disk-health.ts";
import { fileContexts } from "./file-contexts.ts";
import { positionsFor } from "./follow/open-positions.ts";
import { Tailer } from "./follow/tailer.ts";
import type { TailOptions } from "./options.ts";

export const runTail = (patterns: string[], flags: TailOptions): Promise<void> =>
  hostService("tailer", flags, async (host) => {
    const { log, stop } = host;
    const state = stateDirectory(flags.state);
    const disk = new DiskHealth(log, stop, flags.once ? flags.shipTimeout : Number.POSITIVE_INFINITY);
    const destination = await openDestination(patterns, flags, host, disk);
    if (patterns.length === 0) return (await destination.close()) ? 0 : 1;

    const positions = await positionsFor(patterns, flags, destination, host, disk);
    const contextOf = fileContexts(flags, log);
    const own = ["positions", "outbox", "traces"].map((name) => path.join(state, name));
    const tailer = new Tailer({
      patterns,
      excluded: flags.out ? [...own, path.resolve(flags.out)] : own,
      send: async (batches, writtenAtMs, file) =>
        destination.send(batches, { context: await contextOf(file), writtenAtMs }),
      keepsOpenRuns: destination.keepsOpenRuns,
      positions,
      reader: { ...readerOptionsOf(flags), secrets: secretsOf([], process.env) },
      sourceOf: (file) => `${hostname()}:${file}`,
      endAfterMs: flags.endAfter,
      maxSilenceMs: flags.maxSilence,
      log,
    });

    const { stats } = tailer;
    const diskFull = (): boolean => disk.full || destination.outboxStuck();
    host.unready = () => [
      ...notConnected(destination.dependencies),
      ...(diskFull() ? ["no space on disk"] : []),
      ...(tailer.stuck ? ["cannot follow a file"] : []),
    ];
    exposeMetrics(host.meter, {
      ...destination.readings,
      tfwalk_dependency_up: () => [
        "dependency",
        {
          ...Object.fromEntries(destination.dependencies.map(({ name, problem }) => [name, problem ? 0 : 1])),
          disk: diskFull() ? 0 : 1,
        },
      ],
      tfwalk_open_runs: () => tailer.openFiles.reduce((sum, file) => sum + file.openRuns, 0),
      tfwalk_unread_bytes: () => tailer.unreadBytes,
      tfwalk_bytes: () => ["direction", { in: stats.bytesIn, out: destination.stats.bytesOut }],
      tfwalk_dropped: () => ["reason", { ...destination.stats.dropped, unreadable_file: stats.unreadableFiles }],
    });

    let problem: string | undefined;
    if (flags.once) {
      problem = await tailer.once(stop);
    } else {
      log.info(`Following ${patterns.join(", ")}.`);
      // With neither an outbox nor a --state that says it will be back, a run that is left open might never be ended.
      await tailer.follow(stop, Boolean(flags.endOnStop) || !(destination.keepsOpenRuns || flags.state));
    }
    if (problem) log.error(problem);
    await positions.close();
    const delivered = await destination.close();
    // A sidecar that was told to stop has kept what it could not ship, and must not make its pod look failed.
    return flags.once && (problem || !delivered || stats.unreadableFiles > 0 || stop.aborted) ? 1 : 0;
  });
