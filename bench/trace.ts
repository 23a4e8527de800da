// `tfwalk trace` of a large log: its time, its memory, and the size of what it would send.
import { once } from "node:events";
import { createReadStream, createWriteStream, statSync } from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { createInterface } from "node:readline";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import { createGzip } from "node:zlib";
import { execa } from "execa";
import { megabytes, type Row, seconds } from "./pipeline-support.ts";
import { ratio } from "./timing.ts";
import { usagesOf } from "./usage.ts";

async function protobufBytes(command: string[], options): Promise<number> {
  let bytes = 0;
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    bytes += body.length;
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const [file, ...args] = [...command, "--otlp", `http://127.0.0.1:${server.address().port}`];
  await execa(file, args, options).finally(() => server.close());
  return bytes;
}

/** The log as people save it, by what each form is called. */
async function savedForms(log: string, directory: string): Promise<Record<string, string>> {
  const [stamped, packed] = ["stamped.log", "packed.log.gz"].map((name) => path.join(directory, name));
  async function* stampedLines() {
    let ms = Date.now();
    for await (const line of createInterface(createReadStream(log))) yield `${new Date(ms++).toISOString()} ${line}\n`;
  }
  await pipeline(stampedLines, createWriteStream(stamped, { flush: true }));
  await pipeline(createReadStream(log), createGzip(), createWriteStream(packed, { flush: true }));
  return { "with a CI system's stamp before each line": stamped, gzipped: packed };
}

export async function measure({ tfwalk, large, small, directory, env }): Promise<Row[]> {
  const node = process.execPath;
  const options = { env, extendEnv: false };
  const trace = (log: string) => [tfwalk, "trace", log, "--out", path.join(directory, "trace.jsonl")];
  const forms = await savedForms(large, directory);
  const count = [fileURLToPath(new URL("count-lines.mjs", import.meta.url)), large];
  const commands = [count, ...[large, small, ...Object.values(forms)].map(trace)];
  const usages = await usagesOf(commands, 7, { directory, env });
  const [readMs, largeMs, smallMs, ...formsMs] = usages.map(({ wallMs }) => wallMs);
  const [read, { cpuMs, peakBytes }] = usages;
  const sent = await protobufBytes([node, tfwalk, "trace", large], options);
  const [largeSize, smallSize] = [large, small].map((file) => megabytes(statSync(file).size));
  return [
    {
      work: `trace of ${largeSize} to a file`,
      baseline: `reading its lines: ${seconds(readMs)}, and ${seconds(read.cpuMs)} of processor time`,
      measured: `${seconds(largeMs)}, ${ratio(largeMs, readMs)}, and ${seconds(cpuMs)} of processor time`,
      target: "at most 1.5 times",
      holds: largeMs <= 1.5 * readMs,
    },
    {
      work: "Peak memory of that",
      baseline: "",
      measured: megabytes(peakBytes),
      target: "200 MB",
      holds: peakBytes <= 200e6,
    },
    {
      work: "The same against a log a tenth of the size",
      baseline: `${smallSize}: ${seconds(smallMs)}`,
      measured: ratio(largeMs, smallMs),
      target: "at most 11 times",
      holds: largeMs <= 11 * smallMs,
    },
    ...Object.keys(forms).map((form, at) => ({
      work: `The large log ${form}`,
      baseline: `the plain one: ${seconds(largeMs)}`,
      measured: ratio(formsMs[at], largeMs),
      target: "none",
      holds: true,
    })),
    {
      work: "Its trace, in OTLP's protobuf",
      baseline: "",
      measured: megabytes(sent),
      target: "5 MB",
      holds: sent <= 5e6,
    },
  ];
}
