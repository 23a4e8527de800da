// Where a tailer keeps its place in each file, which depends on whether it was given a state directory.
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import path from "node:path";
import { type Log, messageOf } from "@tfwalk/host";
import type { Host } from "@tfwalk/host/host";
import { stateDirectory } from "@tfwalk/host/state-directory";
import type { TailDestination } from "../destination.ts";
import type { DiskHealth } from "../disk-health.ts";
import type { TailOptions } from "../options.ts";
import { writeWhole } from "../write-whole.ts";
import { noPositions, type Positions } from "./position.ts";

/** Tailers that share the default state directory must not take each other's files for read. */
function commandHash(patterns: string[], { brokers, project, pathAttributes }: TailOptions): string {
  const command = JSON.stringify([patterns.map((name) => path.resolve(name)), brokers, project, pathAttributes]);
  return createHash("sha256").update(command).digest("hex").slice(0, 12);
}

/**
 * What an earlier token left in its outbox is never sent under this one, so the logs are read again instead. They give
 * the same runs, and the server drops the repeats. One that was truncated under a run would not.
 */
async function rewindForNewToken(
  positions: Positions,
  directory: string,
  outbox: string,
  log: Log,
  write: (file: string, text: string) => Promise<void>,
): Promise<void> {
  const file = path.join(directory, "outbox");
  const before = await readFile(file, "utf8").catch(() => undefined);
  if (before === outbox) return;
  const again = before === undefined ? [] : positions.found.filter(({ reader, shift }) => reader && shift === 0);
  if (again.length > 0) log.info("The token has changed, so the logs are read again from their start.");
  for (const position of again)
    await positions.save(Object.assign(position, { reader: undefined, pending: undefined }));
  await write(file, outbox);
}

export async function positionsFor(
  patterns: string[],
  flags: TailOptions,
  { name, outbox, keepsOpenRuns }: TailDestination,
  { log }: Host,
  disk: DiskHealth,
): Promise<Positions> {
  // Whoever gives the same files to --once again expects them to be read. Without an outbox, so may a backend that was down.
  if (!flags.state && (flags.once || !keepsOpenRuns)) return noPositions;
  const { openPositions } = await import("./positions.ts");
  const onLockLost = (error: Error): never => {
    log.fatal(error.message);
    process.exit(1);
  };
  const write = (file: string, text: string) => disk.retryWrite(() => writeWhole(file, text), file);
  const directory = path.join(stateDirectory(flags.state), "positions", name);
  async function open(directory: string): Promise<Positions> {
    const positions = await openPositions(directory, log, onLockLost, write);
    if (outbox) await rewindForNewToken(positions, directory, outbox, log, write);
    return positions;
  }
  if (flags.state) return open(directory);
  try {
    return await open(`${directory}.${commandHash(patterns, flags)}`);
  } catch (error) {
    log.warn(`${messageOf(error)} A restart will read the files again.`);
    return noPositions;
  }
}
