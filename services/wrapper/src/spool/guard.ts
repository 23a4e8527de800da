// A process that keeps the spool's logs from taking Terraform's disk. It is in a session of its own, so that it goes
// on when tfwalk or its process group is stopped or killed, and once tfwalk has ended and no log can grow, it removes the spool.
// tfwalk holds its standard input open, and shows each line of its output as a warning.
import { readlinkSync, rmSync, truncateSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DISK_MARGIN_BYTES, DiskMarginError, diskOf, inMebibytes } from "@tfwalk/host/disk";
import { isAlive } from "@tfwalk/host/processes/table";
import { ROOMY_BYTES } from "./choose-directory.ts";
import { GuardedLog } from "./guarded-log.ts";
import { MEMORY_LIMIT_BYTES, SHARED, Spool } from "./spool.ts";

const TIGHT_POLL_MS = 10;
const ROOMY_POLL_MS = 100;

const spool = new Spool(process.argv[2] ?? "");
const logs = new Map<string, GuardedLog>();
const seen = new Set<string>();
let orphaned = false;
let command: number | undefined;

const warn = (line: string): void => void process.stdout.write(`${line}\n`);
process.stdout.on("error", () => {});
process.stdin.resume().on("close", () => {
  orphaned = true;
});
// A signal to every Node process, or to a whole service, leaves Terraform at work for a while yet.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});

function findLogs(): void {
  for (const id of spool.ids("log").filter((id) => !seen.has(id))) {
    seen.add(id);
    try {
      logs.set(id, new GuardedLog(spool, id));
    } catch {
      // It has been traced and removed, or an earlier guard has shut it.
    }
  }
  command = logs.get(SHARED)?.writer ?? command;
}

/** Gives the space that is left. */
function guardSpool(): number {
  const heldBytes = [...logs.values()].reduce((sum, log) => sum + log.heldBytes, 0);
  const freeBytes = spool.freeBytes(heldBytes);
  if (freeBytes < DISK_MARGIN_BYTES && spool.tracing && [...logs.values()].some(({ writer }) => isAlive(writer))) {
    spool.stopTracing();
    const why =
      spool.inMemory && heldBytes > MEMORY_LIMIT_BYTES
        ? `the log has reached its ${inMebibytes(MEMORY_LIMIT_BYTES)} of memory`
        : `${path.dirname(spool.directory)} has only ${inMebibytes(freeBytes)} free, which is left to Terraform`;
    warn(`tracing stopped: ${why}`);
  }
  return freeBytes;
}

/** Gives the space that is left beside each copy that `--keep-log` has made. */
function guardKeptLogs(): number[] {
  const links = spool.ids("kept").map((id) => spool.file(id, "kept"));
  if (links.length === 0 || command === undefined || !isAlive(command)) return [];
  return links.flatMap((link) => {
    try {
      const file = readlinkSync(link);
      const { freeBytes } = diskOf(file);
      if (freeBytes >= DISK_MARGIN_BYTES) return freeBytes;
      rmSync(link);
      // tfwalk may have it open.
      truncateSync(file);
      rmSync(file);
      warn(`cannot keep the log in ${file}: ${new DiskMarginError().message}`);
    } catch {
      // It has been removed already.
    }
    return [];
  });
}

for (;;) {
  const last = orphaned;
  if (last) {
    spool.stopTracing();
    spool.removeStarts();
  }
  findLogs();
  const spoolFreeBytes = guardSpool();
  const keptFreeBytes = guardKeptLogs();
  const { tracing } = spool;
  await Promise.all(
    [...logs].map(
      async ([id, log]) => (await log.tend(tracing).catch(() => last && !isAlive(log.writer))) && logs.delete(id),
    ),
  );
  if (last && logs.size === 0 && keptFreeBytes.length === 0) break;
  const atRisk = logs.size > 0 && (spool.inMemory ? diskOf(spool.directory).freeBytes : spoolFreeBytes) < ROOMY_BYTES;
  await sleep(atRisk || keptFreeBytes.some((free) => free < ROOMY_BYTES) ? TIGHT_POLL_MS : ROOMY_POLL_MS);
}
spool.remove();
