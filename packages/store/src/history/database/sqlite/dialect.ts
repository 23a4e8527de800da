import { type CompiledQuery, type DatabaseConnection, type Dialect, SqliteDialect, SqliteDriver } from "kysely";
import { type Attachment, SCHEMA } from "./attachment.ts";
import type { Database } from "./database.ts";

/** SQLite finds an attached table by its name alone, but would create a new one in memory. */
const inAttachedFile = (statement: string): string =>
  statement.replace(/^create (unique )?(table|index|view|trigger) (if not exists )?/i, `$&${SCHEMA}.`);

/** Kysely's own dialect, with the file attached around each statement and transaction. `enter` attaches it. */
export function dialectOf(database: Database, attachment: Attachment, enter: () => Promise<void>): Dialect {
  class Driver extends SqliteDriver {
    override async acquireConnection(): Promise<DatabaseConnection> {
      const connection = await super.acquireConnection();
      try {
        await attachment.despiteDamage(enter);
        return {
          streamQuery: (...given) => connection.streamQuery(...given),
          executeQuery<Row>(query: CompiledQuery) {
            // A transaction is done again as a whole.
            if (database.inTransaction) return connection.executeQuery<Row>(query);
            return attachment.despiteDamage(async (again) => {
              if (again) await enter();
              return connection.executeQuery<Row>(query);
            });
          },
        };
      } catch (error) {
        await super.releaseConnection();
        throw error;
      }
    }

    override releaseConnection(): Promise<void> {
      attachment.leave();
      return super.releaseConnection();
    }

    /**
     * A transaction that begins by reading cannot wait for the lock when it comes to write. It is not a prepared
     * statement, because libsql leaves one that met a lock in progress, and no later transaction could then commit.
     */
    override async beginTransaction(): Promise<void> {
      database.exec("begin immediate");
    }

    override async commitTransaction(): Promise<void> {
      attachment.confirm();
      database.exec("commit");
      attachment.confirm();
    }

    /** On a full disk SQLite has rolled back by itself, and its complaint at that would hide the cause. */
    override rollbackTransaction(connection: DatabaseConnection): Promise<void> {
      return super.rollbackTransaction(connection).catch(() => {});
    }

    /** After the statement that is under way. */
    override async destroy(): Promise<void> {
      await super.acquireConnection();
      attachment.close();
      await super.releaseConnection();
    }
  }

  const config = {
    database: {
      prepare: (statement: string) => database.prepare(inAttachedFile(statement)),
      close() {},
      get inTransaction() {
        return database.inTransaction;
      },
    },
  };
  return Object.assign(new SqliteDialect(config), { createDriver: () => new Driver(config) });
}
