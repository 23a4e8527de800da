import { sql } from "kysely";
import { expect, it, onTestFinished } from "vitest";
import { scratchDirectory } from "../../../test/support/workspace.ts";
import { scopedStore } from "../src/history/database/scope.ts";
import { openSqlite } from "../src/history/database/sqlite.ts";
import { historyOn } from "../src/history/history.ts";
import { historyFile } from "../src/history/location.ts";
import { idOf, madeRun } from "./history/runs.ts";

async function scoped(projects) {
  const store = await openSqlite(historyFile(scratchDirectory()));
  onTestFinished(() => store.db.destroy());
  await historyOn(store).addSpans(["a", "a/b", "ab", ""].map((project) => madeRun(project, { project })));
  return scopedStore(store, projects);
}

it.each([
  [["a/*"], ["a", "a/b"]],
  [
    ["ab", "a/b"],
    ["a/b", "ab"],
  ],
  [["*"], ["", "a", "a/b", "ab"]],
  [[], []],
])("with %j, a query that has no condition finds only %j", async (projects, found) => {
  const { db } = await scoped(projects);
  const ids = async (query) => (await query.distinct().execute()).map(({ id }) => id).sort();
  const queries = [
    db.selectFrom("runs").select("id"),
    db.selectFrom("spans as other").select("run_id as id"),
    db.selectFrom(db.selectFrom("run_attributes").select("run_id").as("some")).select("run_id as id"),
    db.selectFrom("runs").crossJoin("spans").select("run_id as id"),
  ];
  for (const query of queries) expect(await ids(query)).toEqual(found.map(idOf).sort());
});

it.each([
  ["a table that it does not know", ({ db }) => db.selectFrom("tokens").selectAll().execute()],
  ["one in a join", ({ db }) => db.selectFrom("runs").crossJoin("claims").selectAll().execute()],
  ["one with a schema", ({ db }) => db.selectFrom("store.runs").selectAll().execute()],
  ["a table in raw SQL", ({ db }) => db.selectFrom(sql`runs`.as("all")).selectAll().execute()],
  ["a raw subquery", ({ db }) => db.selectFrom("runs").select(sql`(select count(*) from runs)`.as("n")).execute()],
  ["a raw statement", ({ db }) => sql`select * from runs`.execute(db)],
  ["a deletion", ({ db }) => db.deleteFrom("runs").execute()],
  ["a write", (store) => store.write(async () => {})],
])("refuses %s, whatever the projects", async (_, use) => {
  for (const projects of [["a"], ["*"]])
    await expect(scoped(projects).then(use)).rejects.toThrow("a scoped history cannot");
});
