// SQLite for the npm package, since Node 20 has none of its own.
import type { Database } from "./database.ts";

export async function openInMemory(): Promise<Database> {
  // libsql learns which C library this is from a diagnostic report, which would look up the name of each socket's peer.
  Object.assign(process.report, { excludeNetwork: true });
  const { default: Libsql } = await import("libsql").catch((cause) => {
    const platform = `${process.platform}-${process.arch}`;
    throw new Error(`libsql is not installed for ${platform}; install tfwalk with its optional dependencies`, {
      cause,
    });
  });
  return new Libsql(":memory:");
}
