import { open, rename } from "node:fs/promises";

export const PARTIAL_SUFFIX = ".partial";

/**
 * Writes a private file that is either whole or absent, even after a loss of power. The libraries for this hook
 * SIGINT and SIGTERM and raise them again, which would cut a drain short and give Terraform a second interrupt.
 */
export async function writeWhole(file: string, content: string | Buffer): Promise<void> {
  const handle = await open(file + PARTIAL_SUFFIX, "w", 0o600);
  try {
    await handle.writeFile(content);
    await handle.datasync();
  } finally {
    await handle.close();
  }
  await rename(file + PARTIAL_SUFFIX, file);
}
