// Where the spool goes.
import { spawnSync } from "node:child_process";
import { accessSync, constants, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { DISK_MARGIN_BYTES, diskOf, inMebibytes } from "@tfwalk/host/disk";
import { MEMORY, MEMORY_LIMIT_BYTES, Spool } from "./spool.ts";

/** With less than this, a disk can fill between two looks at it. */
export const ROOMY_BYTES = 2 ** 30;
/** Files in memory count against a container's limit, at which Terraform would be killed. */
const SPARE_MEMORY_BYTES = 512 * 2 ** 20;

export const hasRoomInMemory = (freeBytes: number): boolean =>
  process.platform === "linux" &&
  process.availableMemory() >= SPARE_MEMORY_BYTES &&
  diskOf(MEMORY).freeBytes >= freeBytes;

function inMemory(freeBytes: number): Spool | undefined {
  try {
    return hasRoomInMemory(freeBytes) ? Spool.createIn(MEMORY) : undefined;
  } catch {
    return undefined;
  }
}

/** Whether it can stay small by freeing what has been read, and can hold shims if it must. */
function servesFully(spool: Spool, needsShims: boolean): boolean {
  const probe = path.join(spool.directory, "probe");
  try {
    writeFileSync(probe, "", { mode: 0o700 });
    if (needsShims) accessSync(probe, constants.X_OK);
    return spawnSync("fallocate", ["--punch-hole", "--length", "1", probe], { stdio: "ignore" }).status === 0;
  } catch {
    return false;
  } finally {
    rmSync(probe, { force: true });
  }
}

/**
 * In the temporary directory, unless memory is the safer place: where that disk is tight, or where the user's own log
 * file would be cut if it filled. Throws if neither has room.
 */
export function openSpoolDirectory(
  needs: { shims: boolean; userLogFile: boolean },
  warn: (line: string) => void,
): Spool {
  const { freeBytes } = diskOf(tmpdir());
  if (freeBytes < DISK_MARGIN_BYTES) {
    const shortage = `${tmpdir()} has only ${inMebibytes(freeBytes)} free, which is left to Terraform`;
    const spool = inMemory(DISK_MARGIN_BYTES);
    if (!spool) throw new Error(`${shortage}. Set TMPDIR to a disk with more than ${inMebibytes(DISK_MARGIN_BYTES)}`);
    warn(`${shortage}, so its log goes through memory, in ${MEMORY}`);
    return spool;
  }
  if (freeBytes < ROOMY_BYTES || needs.userLogFile) {
    const spool = inMemory(DISK_MARGIN_BYTES + MEMORY_LIMIT_BYTES);
    if (spool && servesFully(spool, needs.shims)) return spool;
    spool?.remove();
  }
  return Spool.createIn(tmpdir());
}
