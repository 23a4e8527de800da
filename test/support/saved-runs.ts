import { existsSync, readFileSync } from "node:fs";
import { brotliDecompressSync } from "node:zlib";
import { historyFile } from "@tfwalk/store/history/record";
import { tracesToImport } from "@tfwalk/store/history/spool/files";
import { connectSqlite } from "./history-stores.ts";
import { runsOf, spansOf } from "./spans.ts";

/** The run spans in a state directory, stored or waiting to be, in the order in which they began. */
export function savedRuns(state) {
  const texts = tracesToImport(state).map(({ file }) => readFileSync(file, "utf8"));
  if (existsSync(historyFile(state))) {
    const database = connectSqlite(historyFile(state));
    for (const { chunk } of database.prepare("select chunk from spans").all())
      texts.push(String(brotliDecompressSync(chunk)));
    database.close();
  }
  return runsOf([...new Map(texts.flatMap(spansOf).map((span) => [span.spanId, span])).values()]);
}
