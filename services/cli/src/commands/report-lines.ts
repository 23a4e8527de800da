import { stat } from "node:fs/promises";
import { callLinesOf, type RunTree } from "@tfwalk/analysis/run";
import { tellUser } from "@tfwalk/host/terminal";
import { addressCovers, excerptOf } from "@tfwalk/log/excerpt";
import { openInput } from "@tfwalk/trace/input/input-bytes";
import { readerOptionsOf } from "@tfwalk/trace/input/reader-settings";
import { isSavedTrace } from "@tfwalk/trace/otlp";
import type { ReportFlags } from "./report.ts";
import { readFiles } from "./report-files.ts";
import { print } from "./report-output.ts";

/** The lines between which a run lies, where the log holds several one after another. */
function linesOf(runs: RunTree[], number: number | undefined): [number, number] {
  const first = number === undefined ? undefined : runs[number - 1]?.span.line;
  if (first === undefined) return [0, Infinity];
  return [first, Math.min(...runs.map(({ span }) => span.line).filter((line) => line > first))];
}

/** Prints one resource's own lines of a log. The log is read twice, since a provider's lines name no resource. */
export async function printLines(
  file: string,
  address: string,
  flags: ReportFlags,
  misuse: (message: string) => never,
): Promise<void> {
  if (file === "-" || (await stat(file).catch(() => undefined))?.isFIFO()) {
    misuse("--lines reads the log twice, so it needs a file and not a pipe");
  }
  const runs = await readFiles([file], flags);
  if ((flags.run ?? 0) > runs.length) misuse(`--run ${flags.run}: the last run is ${runs.length}`);
  const { head, chunks } = await openInput(file, () => {});
  if (isSavedTrace(head)) {
    await chunks.return();
    throw new Error(`${file} is a saved trace, which has no lines of the log. Keep one: tfwalk run --keep-log FILE`);
  }
  const salts = readerOptionsOf(flags);
  const callLines = runs.flatMap((run) => callLinesOf(run, addressCovers(address, salts)));
  const [first, next] = linesOf(runs, flags.run);
  let found = false;
  async function* numbered() {
    for await (const { line, text } of excerptOf(chunks, { address, callLines, ...salts })) {
      if (line < first || line >= next) continue;
      if (!found) tellUser("these are the log's own lines, and can hold secrets in clear text");
      found = true;
      yield `${line}: ${text}\n`;
    }
  }
  await print(numbered());
  if (!found) throw new Error(`no line of ${file} is about ${address}`);
}
