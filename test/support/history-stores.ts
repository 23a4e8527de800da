// An empty store of each kind, which can be dumped and loaded. The recorder of samples uses it too.
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { historyFile } from "@tfwalk/store/history/record";
import { execa } from "execa";
import Database from "libsql";
import { program } from "./find-program.ts";

/** Waits for a tfwalk that is writing. By default SQLite fails at once. */
export const connectSqlite = (file) => new Database(file, { timeout: 10_000 });

export function sqliteStore(state) {
  const file = historyFile(state);
  function execute(statement) {
    const database = connectSqlite(file);
    database.exec(statement);
    database.close();
  }
  return {
    options: { state },
    sampleName: "runs.db.br",
    execute,
    dump() {
      execute("pragma wal_checkpoint(truncate)");
      return readFileSync(file);
    },
    load(bytes) {
      mkdirSync(path.dirname(file), { recursive: true });
      writeFileSync(file, bytes);
    },
  };
}

export async function postgresStore(postgres) {
  const database = await postgres.createDatabase();
  const execute = (statement) => postgres.query(database, statement);
  return {
    options: { database },
    sampleName: "postgres.sql.br",
    execute,
    async dump() {
      const pgDump = path.join(path.dirname(program("postgres")), "pg_dump");
      const { stdout } = await execa(pgDump, ["--inserts", "--no-owner", database]);
      // Those lines are for psql.
      return stdout.replace(/^\\.*/gm, "");
    },
    load: (bytes) => execute(String(bytes)),
  };
}

/** All that a history has to tell, as JSON. */
export async function answersOf(history) {
  const runs = await history.listRuns({}, { limit: 100 });
  const ids = runs.map(({ id }) => id);
  const withSpans = runs.flatMap(({ id, spansKept }) => (spansKept ? id : []));
  const batches = [];
  for await (const batch of history.spansOf(withSpans, { withJobs: true })) batches.push(batch);
  const answers = {
    runs,
    batches,
    findings: Object.fromEntries(await history.findingsOf(ids)),
    digests: Object.fromEntries(await history.profilesOf(ids)),
    ofTeam: await history.listRuns({ where: [["team", "net"]] }, { limit: 100 }),
    series: await history.seriesRuns({}),
    providers: await history.providerStartups(),
    claims: await history.claimsOf("notice"),
  };
  return JSON.parse(JSON.stringify(answers));
}

/** What a copy of `runs.db` alone holds. */
export function copyOfStore(state) {
  const directory = mkdtempSync(path.join(tmpdir(), "tfwalk-test-"));
  try {
    copyFileSync(historyFile(state), path.join(directory, "copy.db"));
    const database = new Database(path.join(directory, "copy.db"));
    const [{ integrity_check }] = database.prepare("pragma integrity_check").all();
    return { integrity: integrity_check, runs: database.prepare("select count(*) as runs from runs").get().runs };
  } finally {
    rmSync(directory, { recursive: true });
  }
}
