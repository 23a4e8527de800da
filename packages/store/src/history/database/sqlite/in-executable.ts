// SQLite for the executable. libsql is a native library, which it would have to unpack to a disk that allows programs.
import type { Database } from "./database.ts";

/** The types of Node 20 lack `node:sqlite`. */
interface BuiltInStatement {
  columns(): unknown[];
  setReturnArrays(enabled: boolean): void;
  all(...parameters: unknown[]): object[];
  iterate(...parameters: unknown[]): IterableIterator<unknown>;
  run(...parameters: unknown[]): { changes: number; lastInsertRowid: number };
}

interface BuiltInModule {
  DatabaseSync: new (
    file: string,
    options: { defensive: boolean },
  ) => { isTransaction: boolean; exec(statements: string): void; prepare(statement: string): BuiltInStatement };
}

/** SQLite's result codes, by their numbers. An extended one has its primary one in its lowest byte. */
const CODES = `OK ERROR INTERNAL PERM ABORT BUSY LOCKED NOMEM READONLY INTERRUPT IOERR CORRUPT NOTFOUND FULL CANTOPEN
  PROTOCOL EMPTY SCHEMA TOOBIG CONSTRAINT MISMATCH MISUSE NOLFS AUTH FORMAT RANGE NOTADB`.split(/\s+/);
const IOERR_SHORT_READ = 522;

function withNamedCode<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    const { errcode, message } = error as Error & { errcode?: number };
    if (errcode === undefined) throw error;
    const name = errcode === IOERR_SHORT_READ ? "IOERR_SHORT_READ" : CODES[errcode & 0xff];
    throw Object.assign(new Error(message, { cause: error }), { code: `SQLITE_${name}` });
  }
}

export async function openInMemory(): Promise<Database> {
  const { DatabaseSync } = process.getBuiltinModule("node:sqlite") as BuiltInModule;
  // Not defensive, because salvage needs a writable schema.
  const database = new DatabaseSync(":memory:", { defensive: false });
  return {
    get inTransaction() {
      return database.isTransaction;
    },
    exec: (statements) => withNamedCode(() => database.exec(statements)),
    prepare(text) {
      const statement = withNamedCode(() => database.prepare(text));
      const all = (parameters: readonly unknown[] = []) => withNamedCode(() => statement.all(...parameters));
      return {
        reader: statement.columns().length > 0,
        all,
        run: (parameters) => withNamedCode(() => statement.run(...parameters)),
        iterate: (parameters) => statement.iterate(...parameters),
        raw() {
          statement.setReturnArrays(true);
          return { all };
        },
      };
    },
  };
}
