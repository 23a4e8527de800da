// The process that prints what the state directory's history expects of a project's run.
import { existsSync } from "node:fs";
import { openHistory } from "@tfwalk/store/history";
import { historyFile } from "@tfwalk/store/history/record";
import { expectedOf } from "@tfwalk/store/query";

const LONGEST_MS = 2 * 60_000;

const [state, whose = "{}"] = process.argv.slice(2);
setTimeout(() => process.exit(1), LONGEST_MS).unref();
// Whoever asked may have ended meanwhile.
process.stdout.on("error", () => {});
if (existsSync(historyFile(state))) {
  const history = await openHistory({ state, leavesDamage: true });
  process.stdout.write(JSON.stringify(await expectedOf(history, JSON.parse(whose))));
  await history.close();
}
