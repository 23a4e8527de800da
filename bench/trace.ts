// `tfwalk trace` of a large log: its time, its memory, and the size of what it would send.
import { once } from "node:events";
import { statSync } from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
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

export async function measure({ tfwalk, large, small, directory, env }): Promise<Row[]> {
  const node = process.execPath;
  const options = { env, extendEnv: false };
  const trace = (log: string) => [tfwalk, "trace", log, "--out", path.join(directory, "trace.jsonl")];
  const commands = [[fileURLToPath(new URL("count-lines.mjs", import.meta.url)), large], trace(large), trace(small)];
  const usages = await usagesOf(commands, 7, { directory, env });
  const [readMs, largeMs, smallMs] = usages.map(({ wallMs }) => wallMs);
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
    {
      work: "Its trace, in OTLP's protobuf",
      baseline: "",
      measured: megabytes(sent),
      target: "5 MB",
      holds: sent <= 5e6,
    },
  ];
}
