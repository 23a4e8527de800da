import { expect, it, onTestFinished } from "vitest";
import { scratchDirectory } from "../../../../test/support/workspace.ts";
import { openSqlite } from "../../src/history/database/sqlite.ts";
import { historyOn } from "../../src/history/history.ts";
import { historyFile } from "../../src/history/location.ts";
import { Recorder } from "../../src/history/write/recorder.ts";
import { idOf, madeRun } from "./runs.ts";

it("has a run as its token sent it, whether the runner's own copy comes before or after", async () => {
  const store = await openSqlite(historyFile(scratchDirectory()));
  const history = historyOn(store);
  onTestFinished(() => history.close());
  const [atMs, attributes] = [Date.now(), { "terraform.wrapped": true }];
  const copy = (name, team) => madeRun(name, { atMs, attributes, resource: { team } });
  const record = (name) => new Recorder().add(copy(name, "its own word"), { stem: name })(store);
  const ids = ["a", "b"].map(idOf);
  const rest = { token: "pay", project: "", adds_unit: 0, kind: "run", state: "ended", build: "", events: 2 };
  await history.owners.change(ids.map((id) => ({ owner: { id, heard_ms: atMs, ...rest } })));

  await record("a");
  await history.addSpans([copy("a", "pay"), copy("b", "pay")]);
  await record("b");
  for (const id of ids) expect((await history.spansOf([id]).next()).value.resource).toMatchObject({ team: "pay" });
});
