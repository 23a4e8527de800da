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

interface Choice {
  /** Why the temporary directory is not to be used. */
  shortage?: string;
  /** Memory is the safer place, and has room. */
  triesMemory: boolean;
}

/** Memory comes first where the temporary disk is tight, or where the user's own log file would be cut if it filled. */
export function choosePlace(userLogFile = false): Choice {
  const { freeBytes } = diskOf(tmpdir());
  const shortage = freeBytes < DISK_MARGIN_BYTES ? `has only ${inMebibytes(freeBytes)} free` : undefined;
  const triesMemory =
    (freeBytes < ROOMY_BYTES || userLogFile) &&
    process.platform === "linux" &&
    process.availableMemory() >= SPARE_MEMORY_BYTES &&
    diskOf(MEMORY).freeBytes >= DISK_MARGIN_BYTES + (shortage ? 0 : MEMORY_LIMIT_BYTES);
  return { shortage, triesMemory };
}

function inMemory(): Spool | undefined {
  try {
    return Spool.createIn(MEMORY);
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

/** Throws if neither the temporary directory nor memory has room. */
export function openSpoolDirectory(
  needs: { shims: boolean; userLogFile: boolean },
  warn: (line: string) => void,
): Spool {
  const { shortage, triesMemory } = choosePlace(needs.userLogFile);
  const spool = triesMemory ? inMemory() : undefined;
  if (shortage) {
    const why = `${tmpdir()} ${shortage}, which is left to Terraform`;
    if (!spool) throw new Error(`${why}. Set TMPDIR to a disk with more than ${inMebibytes(DISK_MARGIN_BYTES)}`);
    warn(`${why}, so its log goes through memory, in ${MEMORY}`);
    return spool;
  }
  if (spool && servesFully(spool, needs.shims)) return spool;
  spool?.remove();
  return Spool.createIn(tmpdir());
}
