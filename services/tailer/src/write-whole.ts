import { readdirSync, rmSync, statSync } from "node:fs";
import { open, rename, rm } from "node:fs/promises";
import path from "node:path";

const PARTIAL_SUFFIX = ".partial";

/**
 * Writes a private file that is either whole or absent, even after a loss of power. The libraries for this hook
 * SIGINT and SIGTERM and raise them again, which would cut a drain short and give Terraform a second interrupt.
 */
export async function writeWhole(file: string, content: string | Buffer): Promise<void> {
  const partial = file + PARTIAL_SUFFIX;
  try {
    const handle = await open(partial, "w", 0o600);
    try {
      await handle.writeFile(content);
      await handle.datasync();
    } finally {
      await handle.close();
    }
    await rename(partial, file);
  } catch (error) {
    // It may be what fills the disk.
    await rm(partial, { force: true }).catch(() => {});
    throw error;
  }
}

/** Removes what processes left that were killed as they wrote. Nothing relies on a file until it is whole. */
export function removePartials(directory: string, olderThanMs = Number.NEGATIVE_INFINITY): void {
  for (const name of readdirSync(directory).filter((name) => name.endsWith(PARTIAL_SUFFIX))) {
    const file = path.join(directory, name);
    const stats = statSync(file, { throwIfNoEntry: false });
    if (stats && Date.now() - stats.mtimeMs > olderThanMs) rmSync(file, { force: true });
  }
}
