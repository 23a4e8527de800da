import { type Dependency, OutageError } from "@tfwalk/host";
import { Kysely, PostgresDialect, type PostgresPool, sql } from "kysely";
import pRetry from "p-retry";
import pg from "pg";
import { migrate } from "./migrations.ts";
import { type Connections, openConnections } from "./postgres-connections.ts";
import type { Store } from "./store.ts";

const CONNECTIONS = 3;
const CONNECT_MS = 5000;
const STATEMENT_MS = 30_000;
/** Any number that no other program locks. */
const SCHEMA_LOCK = 7_466_779;

const CONNECTING = { application_name: "tfwalk", keepAlive: true, connectionTimeoutMillis: CONNECT_MS };
const LIMITS = ["statement_timeout", "idle_in_transaction_session_timeout"];

const setLimits = (names: string[], inTransaction: boolean): string =>
  `select ${names.map((name) => `set_config('${name}', '${STATEMENT_MS}', ${inTransaction})`).join(", ")}`;

/**
 * A pooler such as PgBouncer refuses these as start-up parameters, and may hand a session with its settings to another
 * program. So they are set only in a session that is this client's own: a pooler makes up the process id that it tells.
 */
async function limitSession(client: pg.ClientBase, names: string[]): Promise<void> {
  const { processID } = client as pg.ClientBase & { processID: number };
  await client.query(`${setLimits(names, false)} where pg_backend_pid() = $1`, [processID]);
}

export function nameOfDatabase(url: string): string {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  return parsed ? `${parsed.protocol}//${parsed.host}${parsed.pathname}` : "the database";
}

/** SQLSTATEs that trying again cannot cure: bad data, a broken constraint, a limit, and a statement's own error. */
const OWN_FAULT = /^(22|23|54|42(?!501|P01))/;

/** Every failure that is not the statement's own becomes an `OutageError`. */
function watched(pool: Connections, name: string, dependency?: Dependency): PostgresPool {
  const watch = <Result>(attempt: Promise<Result>): Promise<Result> =>
    attempt.then(
      (result) => {
        dependency?.answered();
        return result;
      },
      (cause: NodeJS.ErrnoException) => {
        if (cause instanceof pg.DatabaseError && OWN_FAULT.test(cause.code ?? "")) throw cause;
        const outage = new OutageError(`Cannot use ${name}: ${cause.message || cause.code}.`, { cause });
        dependency?.failed(outage);
        throw outage;
      },
    );
  return {
    end: () => pool.end(),
    async connect() {
      const client = await watch(pool.connect());
      let broken = false;
      const query = (text: string, values: unknown[]) =>
        watch(client.query(text, values)).catch((error) => {
          broken ||= error instanceof OutageError;
          throw error;
        });
      // One that timed out may still be in its transaction, and must not be used again.
      return { query, release: () => client.release(broken) } as unknown as Awaited<
        ReturnType<PostgresPool["connect"]>
      >;
    },
  };
}

const TABLES_OF_RUNS =
  "runs, run_attributes, provider_startups, digests, spans, arriving_spans, jobs, waiting_runs, waiting_records, waiting_spans, waiting_notices";
const OLDER_TRANSACTIONS = `select 1 from pg_stat_activity
  where datname = current_database() and backend_type = 'client backend' and pid <> pg_backend_pid()
  and greatest(age(backend_xmin), age(backend_xid)) > age($1::xid)`;

/** On a connection of its own, because it takes as long as the store is large. */
async function rewrite(url: string): Promise<void> {
  const own = openConnections(url, { ...CONNECTING, onConnect: (client) => limitSession(client, ["lock_timeout"]) });
  const client = await own.connect();
  const warnings: string[] = [];
  // It only warns of a table that is another user's.
  client.on("notice", ({ code, message }) => code?.startsWith("01") && warnings.push(`${message}`));
  try {
    // A deleted row is copied for as long as any transaction can still see it.
    const { rows } = await client.query("select txid_current() % 4294967296 as id");
    async function noneIsOlder() {
      if ((await client.query(OLDER_TRANSACTIONS, [rows[0].id])).rowCount)
        throw new Error("an older transaction is still open");
    }
    await pRetry(noneIsOlder, {
      retries: Number.POSITIVE_INFINITY,
      minTimeout: 50,
      maxTimeout: 500,
      maxRetryTime: STATEMENT_MS,
    });
    // Behind a pooler only a transaction can limit its wait for a lock, and a vacuum cannot be in one.
    for (const table of TABLES_OF_RUNS.split(", "))
      await client.query(`begin; ${setLimits(["lock_timeout"], true)}; lock table ${table}; commit`);
    await client.query(`vacuum (full, analyze) ${TABLES_OF_RUNS}`);
    if (warnings.length > 0) throw new Error(warnings[0]);
  } finally {
    client.release();
    await own.end();
  }
}

export async function openPostgres(url: string, dependency?: Dependency): Promise<Store> {
  const pool = openConnections(url, {
    ...CONNECTING,
    max: CONNECTIONS,
    // The server's own limit is of no use when it is the server that has gone silent.
    query_timeout: STATEMENT_MS + CONNECT_MS,
    onConnect: (client) => limitSession(client, LIMITS),
  });
  const store: Store = {
    name: nameOfDatabase(url),
    db: new Kysely({ dialect: new PostgresDialect({ pool: watched(pool, nameOfDatabase(url), dependency) }) }),
    // By bytes, as SQLite compares, so that a prefix is a range.
    types: { text: sql`text collate "C"`, bytes: sql`bytea`, counter: sql`bigserial primary key` },
    write: (work) =>
      store.db.transaction().execute(async (db) => {
        await sql.raw(setLimits(LIMITS, true)).execute(db);
        return work(db);
      }),
    async hasSettings(db) {
      const found = sql`select 1 from pg_tables where schemaname = current_schema() and tablename = 'settings'`;
      return (await found.execute(db)).rows.length > 0;
    },
    lockSchema: async (db) => void (await sql`select pg_advisory_xact_lock(${SCHEMA_LOCK})`.execute(db)),
    lockRuns: async (db) => void (await sql`lock table runs in exclusive mode`.execute(db)),
    rewrite: () => rewrite(url),
    shrink: async () => {},
  };
  try {
    await migrate(store);
    return store;
  } catch (error) {
    await pool.end();
    throw error;
  }
}
