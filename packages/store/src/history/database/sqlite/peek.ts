import { accessSync, constants, statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { reasonOf } from "@tfwalk/host/terminal";
import { openInMemory } from "#sqlite";
import { historyFile } from "../../location.ts";
import { readableVersion } from "../migrations.ts";
import { isDamaged } from "./locked.ts";

type Peek = { is: "absent" | "in use" } | { is: "readable"; runs: number } | { is: "damaged" | "refused"; why: string };

const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;

/** Whether the history would open. It takes no lease, and neither migrates nor repairs, so it writes nothing. */
export async function peekAtHistory(state: string): Promise<Peek> {
  const file = historyFile(state);
  if (sizeOf(file) === 0) return { is: "absent" };
  let isBeingWritten = false;
  try {
    accessSync(file, constants.R_OK | constants.W_OK);
    const database = await openInMemory();
    const first = (query: string): unknown => database.prepare(query).raw().all([]).flat()[0];
    isBeingWritten = sizeOf(`${file}-wal`) > 0;
    database.exec(`attach '${pathToFileURL(file).href.replaceAll("'", "%27")}?immutable=1' as store`);
    readableVersion(first("select value from store.settings where name = 'version'"));
    return { is: "readable", runs: Number(first("select count(*) from store.runs")) };
  } catch (error) {
    // Without its log, the file may be half way between two states.
    if (isBeingWritten) return { is: "in use" };
    return { is: isDamaged(error) ? "damaged" : "refused", why: `cannot open ${file}: ${reasonOf(error)}` };
  }
}
