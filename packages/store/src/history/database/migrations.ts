import { type CreateTableBuilder, type RawBuilder, sql } from "kysely";
import { batchesIn } from "../chunks.ts";
import { jobRowOf, replacingJob } from "./job-row.ts";
import type { JobRow } from "./schema.ts";
import { ROWS_AT_ONCE } from "./slices.ts";
import type { Db, Store } from "./store.ts";

type Table = CreateTableBuilder<string, string>;

/** Builders of tables whose columns are named by kind, and are never null. */
function tablesIn(db: Db, types: Store["types"]) {
  const kinds = { ...types, number: sql`double precision`, count: sql`integer` };
  const table = (name: string, columns: Partial<Record<keyof typeof kinds, string>>): Table =>
    Object.entries(columns)
      .flatMap(([kind, names]) =>
        names.split(" ").map((column) => [column, kinds[kind as keyof typeof kinds]] as const),
      )
      .reduce<Table>(
        (built, [column, type]) => built.addColumn(column, type, (each) => each.notNull()),
        db.schema.createTable(name),
      );
  const keyed = (name: string, key: string, columns: Parameters<typeof table>[1]): Table =>
    table(name, columns).addPrimaryKeyConstraint(`${name}_key`, key.split(" "));
  const ofRun = (built: Table): Table =>
    built.addForeignKeyConstraint("of_run", ["run_id"], "runs", ["id"], (key) => key.onDelete("cascade"));
  const index = (name: string, on: string, columns: string) =>
    db.schema.createIndex(name).on(on).columns(columns.split(" "));
  return { table, keyed, ofRun, index };
}

async function createTables(db: Db, types: Store["types"]): Promise<void> {
  const { table, keyed, ofRun, index } = tablesIn(db, types);
  const statements = [
    keyed("settings", "name", { text: "name value" }),
    keyed("runs", "id", {
      text: "id trace_id parent_span_id job_id project workspace command unit result revision branch pull_request ci_url attributes",
      number: "started_ms duration_ms busy_ms changes_ms recorded_ms",
      count: "comparable span_bytes summary_bytes digested",
    }),
    index("runs_by_time", "runs", "started_ms id"),
    index("runs_by_project", "runs", "project started_ms id"),
    index("runs_by_workspace", "runs", "workspace started_ms id"),
    index("runs_by_command", "runs", "command started_ms id"),
    index("runs_by_result", "runs", "result started_ms id"),
    index("runs_by_trace", "runs", "trace_id"),
    index("runs_by_job", "runs", "job_id"),
    index("runs_by_size", "runs", "digested span_bytes summary_bytes"),
    ofRun(keyed("run_attributes", "run_id pair", { text: "run_id pair", number: "started_ms" })),
    index("run_attributes_by_pair", "run_attributes", "pair started_ms run_id"),
    ofRun(
      keyed("provider_startups", "run_id provider", {
        text: "run_id provider version",
        number: "started_ms total_ms max_ms",
        count: "launches",
      }),
    ),
    ofRun(keyed("digests", "run_id", { text: "run_id finding", bytes: "digest" })),
    ofRun(keyed("spans", "run_id position", { text: "run_id", count: "position", bytes: "chunk" })),
    table("arriving_spans", { counter: "position", text: "run_id", number: "recorded_ms", bytes: "chunk" }),
    index("arriving_spans_by_run", "arriving_spans", "run_id position"),
    keyed("jobs", "trace_id span_id", { text: "trace_id span_id", number: "recorded_ms", bytes: "chunk" }),
    keyed("taken_traces", "name", { text: "name" }),
    keyed("claims", "topic name", { text: "topic name", number: "until_ms", count: "done" }),
  ];
  for (const statement of statements) await statement.execute();
}

/** Puts in columns what was only in each job's span. Version 1 kept a job for no longer than its runs' spans. */
async function describeJobs(db: Db, types: Store["types"]): Promise<void> {
  const add = (column: string, type: RawBuilder<unknown>, empty: string | number) =>
    db.schema
      .alterTable("jobs")
      .addColumn(column, type, (each) => each.notNull().defaultTo(empty))
      .execute();
  for (const column of ["job_id", "name", "project", "result", "exit_code"]) await add(column, types.text, "");
  for (const column of ["started_ms", "duration_ms"]) await add(column, sql`double precision`, 0);
  for (let after = ["", ""]; ; ) {
    const rows = await db
      .selectFrom("jobs")
      .select(["trace_id", "span_id", "recorded_ms", "chunk"])
      .where(sql<boolean>`(trace_id, span_id) > (${after[0]}, ${after[1]})`)
      .orderBy("trace_id")
      .orderBy("span_id")
      .limit(ROWS_AT_ONCE)
      .execute();
    if (rows.length === 0) break;
    const described: JobRow[] = [];
    for (const { chunk, ...row } of rows) {
      after = [row.trace_id, row.span_id];
      // One that is damaged stays as it is.
      const { value } = await batchesIn(chunk)
        .next()
        .catch(() => ({ value: undefined }));
      if (value?.spans[0])
        described.push({ ...jobRowOf(value.spans[0], value.resource), ...row, chunk: Buffer.from(chunk as Buffer) });
    }
    if (described.length > 0) await db.insertInto("jobs").values(described).onConflict(replacingJob).execute();
  }
  await db.schema.createIndex("jobs_by_job").on("jobs").column("job_id").execute();
  await db.schema.createIndex("jobs_by_result").on("jobs").columns(["result", "job_id"]).execute();
}

/** A column with a constant default is added without rewriting any row, so this is quick however many runs there are. */
const addText = (db: Db, types: Store["types"], table: string, column: string) =>
  db.schema
    .alterTable(table)
    .addColumn(column, types.text, (each) => each.notNull().defaultTo(""))
    .execute();

async function toVersion2(db: Db, types: Store["types"]): Promise<void> {
  for (const column of ["owner", "state", "mode", "default_branch", "wrapped_log"]) {
    await addText(db, types, "runs", column);
  }
  await describeJobs(db, types);
}

async function addTokens(db: Db, types: Store["types"]): Promise<void> {
  await tablesIn(db, types).keyed("tokens", "hash", { text: "hash name allows", number: "created_ms" }).execute();
}

async function addWaiting(db: Db, types: Store["types"]): Promise<void> {
  const { table, keyed, index } = tablesIn(db, types);
  const statements = [
    keyed("stage_lease", "id", { count: "id", text: "owner", number: "until_ms" }),
    keyed("waiting_runs", "run_id", {
      text: "run_id sender remark checkpoint",
      number: "next handled kept_from heard_ms",
      count: "active",
    }),
    index("waiting_runs_by_state", "waiting_runs", "active"),
    keyed("waiting_records", "run_id position", {
      text: "run_id",
      number: "position received_ms",
      bytes: "value",
    }).addForeignKeyConstraint("of_run", ["run_id"], "waiting_runs", ["run_id"], (key) => key.onDelete("cascade")),
    table("waiting_spans", {
      counter: "position",
      text: "run_id",
      number: "received_ms",
      count: "bytes",
      bytes: "value",
    }),
    keyed("waiting_notices", "name", { text: "name run_id value" }),
    db.insertInto("stage_lease").values({ id: 0, owner: "", until_ms: 0 }),
  ];
  for (const statement of statements) await statement.execute();
}

async function addOwnersAndTallies(db: Db, types: Store["types"]): Promise<void> {
  const { keyed, index } = tablesIn(db, types);
  const columns = { text: "id kind token project state build", number: "events heard_ms", count: "adds_unit" };
  await keyed("owners", "id", columns).execute();
  await index("owners_by_token", "owners", "token state").execute();
  await addText(db, types, "runs", "tally");
  await addText(db, types, "digests", "fixes");
  await index("runs_to_tally", "runs", "started_ms").where(sql.ref("tally"), "=", "").execute();
}

/** Each takes the store from the version that is its index to the next. One that has been released never changes. */
const MIGRATIONS = [createTables, toVersion2, addTokens, addWaiting, addOwnersAndTallies];

async function versionOf(db: Db, store: Store): Promise<number> {
  if (!(await store.hasSettings(db))) return 0;
  const row = await db.selectFrom("settings").select("value").where("name", "=", "version").executeTakeFirst();
  return readableVersion(row?.value);
}

/** Throws for a format that this release cannot open. */
export function readableVersion(setting: unknown): number {
  const version = Number(setting);
  if (!Number.isInteger(version)) throw new Error("it is not tfwalk's: it has no format version");
  if (version <= MIGRATIONS.length) return version;
  throw new Error(`it is from a later tfwalk: it has format ${version}, and this one reads up to ${MIGRATIONS.length}`);
}

/** Kysely's own migrator writes at every start, and on SQLite is not safe beside another process. */
export async function migrate(store: Store): Promise<void> {
  if ((await versionOf(store.db, store)) === MIGRATIONS.length) return;
  await store.write(async (db) => {
    await store.lockSchema(db);
    for (const migration of MIGRATIONS.slice(await versionOf(db, store))) await migration(db, store.types);
    await putSetting(db, "version", String(MIGRATIONS.length));
  });
}

export async function putSetting(db: Db, name: string, value: string): Promise<void> {
  await db
    .insertInto("settings")
    .values({ name, value })
    .onConflict((conflict) => conflict.column("name").doUpdateSet({ value }))
    .execute();
}
