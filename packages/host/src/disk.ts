// What tfwalk writes beside a running Terraform must never take the space that its state needs.
import { existsSync, statfsSync, statSync } from "node:fs";
import path from "node:path";

/** Left free for Terraform. docs/concepts/wrapper.md states it. */
export const DISK_MARGIN_BYTES = 32 * 2 ** 20;
/** A state, its backup and its lock each need a file of their own. */
const MARGIN_FILES = 64;

export interface Disk {
  freeBytes: number;
  sizeBytes: number;
}

/** The disk that holds this path, or would once it is made. One that reports no size counts as endless. */
export function diskOf(file: string): Disk {
  let existing = path.resolve(file);
  while (!existsSync(existing) && existing !== path.dirname(existing)) existing = path.dirname(existing);
  try {
    const { bavail, blocks, bsize, files, ffree } = statfsSync(existing);
    const outOfFiles = files > 0 && ffree < MARGIN_FILES;
    if (blocks > 0) return { freeBytes: outOfFiles ? 0 : bavail * bsize, sizeBytes: blocks * bsize };
  } catch {
    // Some file systems in user space do not answer.
  }
  return { freeBytes: Number.POSITIVE_INFINITY, sizeBytes: Number.POSITIVE_INFINITY };
}

export const inMebibytes = (bytes: number): string => `${Number((bytes / 2 ** 20).toFixed(1))} MiB`;

export class DiskMarginError extends Error {
  constructor(marginBytes = DISK_MARGIN_BYTES) {
    super(`the last ${inMebibytes(marginBytes)} of its disk are left to Terraform`);
  }
}

/** Throws if writing this much to the file would eat into the margin. A device or a pipe takes no space. */
export function keepMargin(file: string, bytes: number, marginBytes = DISK_MARGIN_BYTES): void {
  if (diskOf(file).freeBytes - bytes >= marginBytes) return;
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats || stats.isFile() || stats.isDirectory()) throw new DiskMarginError(marginBytes);
}
