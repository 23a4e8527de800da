import type { SqliteStatement } from "kysely";

/** What tfwalk asks of SQLite. It is a part of better-sqlite3's interface, which Kysely expects. */
export interface Database {
  readonly inTransaction: boolean;
  exec(statements: string): unknown;
  prepare(statement: string): SqliteStatement & { raw(): { all(parameters: []): unknown[] } };
}
