import { closeSync, existsSync, mkdirSync, openSync, statSync } from "node:fs";
import path from "node:path";
import { keepMargin } from "@tfwalk/service/disk";
import { type DatabaseConnection, Kysely, SqliteDialect, SqliteDriver, sql } from "kysely";
import type Libsql from "libsql";
import pRetry from "p-retry";
import { migrate } from "./migrations.ts";
import type { Store } from "./store.ts";

export interface SqliteOptions {
  /** Ends the wait for another process's lock, which otherwise lasts `patienceMs`. */
  giveUp?: AbortSignal;
  patienceMs?: number;
}

const PATIENCE_MS = 10_000;
/** libsql blocks its thread while it waits, so the longer waits are made outside it. */
const BLOCKING_WAIT_MS = 20;
/** The pages of the indexes that any write touches. */
const LEAST_WRITE_BYTES = 256 * 1024;
const LARGEST_LOG_BYTES = 4 * 2 ** 20;

class WritingDriver extends SqliteDriver {
  readonly #database: Libsql.Database;

  constructor(database: Libsql.Database) {
    super({ database });
    this.#database = database;
  }

  /**
   * A transaction that begins by reading cannot wait for the lock when it comes to write. It is not a prepared
   * statement, because libsql leaves one that met a lock in progress, and no later transaction could then commit.
   */
  override async beginTransaction(): Promise<void> {
    this.#database.exec("begin immediate");
  }

  /** On a full disk SQLite has rolled back by itself, and its complaint at that would hide the cause. */
  override rollbackTransaction(connection: DatabaseConnection): Promise<void> {
    return super.rollbackTransaction(connection).catch(() => {});
  }
}

async function loadLibsql(): Promise<typeof Libsql> {
  // libsql learns which C library this is from a diagnostic report, which would look up the name of each socket's peer.
  Object.assign(process.report, { excludeNetwork: true });
  try {
    return (await import("libsql")).default;
  } catch (cause) {
    const platform = `${process.platform}-${process.arch}`;
    throw new Error(`libsql is not installed for ${platform}; install tfwalk with its optional dependencies`, {
      cause,
    });
  }
}

function createPrivately(file: string): void {
  keepMargin(file, LEAST_WRITE_BYTES);
  mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  closeSync(openSync(file, "a", 0o600));
}

const isLocked = ({ error }: { error: Error }): boolean => /^SQLITE_BUSY/.test(String(Reflect.get(error, "code")));

export async function openSqlite(file: string, options: SqliteOptions = {}): Promise<Store> {
  const { giveUp, patienceMs = PATIENCE_MS } = options;
  const Database = await loadLibsql();
  // Only where it is new: closing any descriptor of a file drops this process's locks on it.
  if (!existsSync(file)) createPrivately(file);
  const database = new Database(file);
  const dialect = new SqliteDialect({ database });
  dialect.createDriver = () => new WritingDriver(database);
  const patiently = <Result>(work: () => Result | Promise<Result>): Promise<Result> =>
    pRetry(work, {
      retries: Number.POSITIVE_INFINITY,
      maxRetryTime: patienceMs,
      minTimeout: 5,
      maxTimeout: 50,
      randomize: true,
      shouldRetry: (failure) => isLocked(failure) && !giveUp?.aborted,
    });

  const store: Store = {
    name: file,
    db: new Kysely({ dialect }),
    types: { text: sql`text`, bytes: sql`blob`, counter: sql`integer primary key` },
    write(work, bytes = 0) {
      return patiently(() => {
        // Each page is written twice: to the log, and from there to the file.
        keepMargin(file, 2 * bytes + LEAST_WRITE_BYTES);
        return store.db.transaction().execute(work);
      });
    },
    hasSettings: async (db) =>
      (await sql`select 1 from sqlite_master where name = 'settings'`.execute(db)).rows.length > 0,
    lockSchema: async () => {},
    shrink: () => patiently(() => void database.exec("pragma incremental_vacuum; pragma wal_checkpoint(truncate)")),
  };
  try {
    database.exec(`pragma busy_timeout = ${BLOCKING_WAIT_MS}`);
    await patiently(async () => {
      if (statSync(file).size === 0) database.exec("pragma auto_vacuum = incremental");
      database.exec("pragma journal_mode = wal; pragma synchronous = normal; pragma foreign_keys = on");
      await migrate(store);
    });
    // libsql closes a file only once its statements are collected, so a short process leaves its log behind.
    if ((statSync(`${file}-wal`, { throwIfNoEntry: false })?.size ?? 0) > LARGEST_LOG_BYTES) {
      database.exec("pragma wal_checkpoint(truncate)");
    }
    return store;
  } catch (error) {
    database.close();
    throw error;
  }
}
