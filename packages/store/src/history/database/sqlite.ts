import { closeSync, existsSync, mkdirSync, mkdtempSync, openSync, realpathSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { keepMargin } from "@tfwalk/host/disk";
import { Kysely, sql } from "kysely";
import pRetry from "p-retry";
import { openInMemory } from "#sqlite";
import { migrate } from "./migrations.ts";
import { Attachment, SCHEMA } from "./sqlite/attachment.ts";
import { dialectOf } from "./sqlite/dialect.ts";
import type { Lease } from "./sqlite/lease.ts";
import { busyError, codeOf, isBusy } from "./sqlite/locked.ts";
import { salvage } from "./sqlite/salvage.ts";
import { setAside } from "./sqlite/set-aside.ts";
import type { Store } from "./store.ts";

export interface SqliteOptions {
  /** Ends any wait for another process. */
  giveUp?: AbortSignal;
  /** How long a write waits for SQLite's lock. The wait for a lease has a limit of its own. */
  timeoutMs?: number;
  /** For a process that only asks. One that records must not spend a run's time or disk on a copy. */
  mayReadCopy?: boolean;
  /** Is told when a damaged store has been set aside. */
  warn?(line: string): void;
  /** Fails on a damaged store, and leaves it to a process that can tell the user. */
  leavesDamage?: boolean;
}

const TIMEOUT_MS = 10_000;
/** SQLite blocks its thread while it waits, so the longer waits are made outside it. */
const BLOCKING_WAIT_MS = 20;
/** The pages of the indexes that any write touches. */
const LEAST_WRITE_BYTES = 256 * 1024;

function createPrivately(file: string): void {
  keepMargin(file, LEAST_WRITE_BYTES);
  mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  closeSync(openSync(file, "a", 0o600));
}

async function repair(file: string, lease: Lease, { giveUp, warn, leavesDamage }: SqliteOptions): Promise<void> {
  if (leavesDamage) throw new Error("it is damaged");
  async function rebuild(copy: string, fresh: string, goOn: () => Promise<void>) {
    await (await openSqlite(fresh)).db.destroy();
    return salvage(await openInMemory(), copy, fresh, goOn);
  }
  const { runs, whole, aside } = await setAside(file, lease, rebuild, giveUp);
  const saved = `${runs === 1 ? "1 run was" : `${runs} runs were`} saved${whole ? "" : ", and the rest could not be read"}`;
  warn?.(`the history in ${file} was damaged, and is set aside as ${path.basename(aside)}. ${saved}`);
}

export async function openSqlite(file: string, options: SqliteOptions = {}): Promise<Store> {
  const { giveUp, timeoutMs = TIMEOUT_MS } = options;
  // Only where it is new: closing any descriptor of a file drops this process's locks on it.
  if (!existsSync(file)) createPrivately(file);
  const database = await openInMemory();
  database.exec(`pragma busy_timeout = ${BLOCKING_WAIT_MS}; pragma foreign_keys = on`);
  const real = realpathSync(file);
  const attachment = new Attachment(database, real, (lease) => repair(real, lease, options), giveUp);
  function retryWhileLocked<Result>(work: () => Promise<Result>, waitMs = timeoutMs): Promise<Result> {
    let untilMs: number | undefined;
    return pRetry(work, {
      retries: Number.POSITIVE_INFINITY,
      minTimeout: 5,
      maxTimeout: 50,
      randomize: true,
      shouldRetry({ error }) {
        // From the first refusal: the process may have waited for its lease, or been paused with it.
        untilMs ??= performance.now() + waitMs;
        return isBusy(error) && !giveUp?.aborted && performance.now() < untilMs;
      },
    });
  }
  // A process that closes the file locks it for a moment, even against readers.
  const enter = () => retryWhileLocked(() => attachment.enter(), TIMEOUT_MS);

  const store: Store = {
    name: file,
    db: new Kysely({ dialect: dialectOf(database, attachment, enter) }),
    types: { text: sql`text`, bytes: sql`blob`, counter: sql`integer primary key` },
    write(work, bytes = 0) {
      return retryWhileLocked(() => {
        // Each page is written twice: to the log, and from there to the file.
        keepMargin(file, 2 * bytes + LEAST_WRITE_BYTES);
        return attachment.despiteDamage(() => store.db.transaction().execute(work));
      });
    },
    hasSettings: async (db) =>
      (await sql`select 1 from ${sql.id(SCHEMA)}.sqlite_master where name = 'settings'`.execute(db)).rows.length > 0,
    lockSchema: async () => {},
    lockRuns: async () => {},
    async rewrite() {
      const connected = (work: () => void) =>
        retryWhileLocked(
          () => attachment.despiteDamage(() => store.db.connection().execute(async () => work())),
          TIMEOUT_MS,
        );
      await connected(() => {
        keepMargin(file, 2 * statSync(file).size);
        database.exec(`pragma temp_store = file; vacuum ${SCHEMA}`);
        attachment.confirm();
      });
      await connected(() => {
        const [inUse] = database.prepare(`pragma ${SCHEMA}.wal_checkpoint(truncate)`).raw().all([]).flat();
        if (inUse) throw busyError();
      });
    },
    shrink: () => store.write(async () => void database.exec(`pragma ${SCHEMA}.incremental_vacuum`)),
  };
  try {
    await migrate(store);
    return store;
  } catch (error) {
    try {
      if (!options.mayReadCopy || !codeOf(error).startsWith("SQLITE_READONLY")) throw error;
      return await migratedCopyOf(store, error);
    } finally {
      await store.db.destroy();
    }
  }
}

/** An earlier release's store that cannot be written is migrated in a copy, which answers questions and takes no write. */
async function migratedCopyOf(store: Store, refusal: unknown): Promise<Store> {
  const directory = mkdtempSync(path.join(tmpdir(), "tfwalk-history-"));
  process.once("exit", () => rmSync(directory, { recursive: true, force: true }));
  const file = path.join(directory, "runs.db");
  keepMargin(file, statSync(store.name).size);
  await sql`vacuum ${sql.id(SCHEMA)} into ${file}`.execute(store.db);
  const refuse = () => Promise.reject(refusal);
  return { ...(await openSqlite(file)), name: store.name, write: refuse, rewrite: refuse, shrink: refuse };
}
