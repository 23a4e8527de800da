// `tfwalk trace` of a large log: its time, its memory, and the size of what it would send.
import { once } from "node:events";
import { statSync } from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { megabytes, type Row, seconds } from "./pipeline-support.ts";
import { medianTimes, ratio } from "./timing.ts";

const REPORT_PEAK = 'data:text/javascript,process.on("exit",()=>console.log(process.resourceUsage().maxRSS*1024))';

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
  const commands = [
    [node, fileURLToPath(new URL("count-lines.mjs", import.meta.url)), large],
    [node, ...trace(large)],
    [node, ...trace(small)],
  ];
  const [readMs, largeMs, smallMs] = await medianTimes(commands, 7, options);
  const peak = Number((await execa(node, ["--import", REPORT_PEAK, ...trace(large)], options)).stdout);
  const sent = await protobufBytes([node, tfwalk, "trace", large], options);
  const [largeSize, smallSize] = [large, small].map((file) => megabytes(statSync(file).size));
  return [
    {
      work: `trace of ${largeSize} to a file`,
      baseline: `reading its lines: ${seconds(readMs)}`,
      measured: `${seconds(largeMs)}, ${ratio(largeMs, readMs)}`,
      target: "at most 2 times",
      holds: largeMs <= 2 * readMs,
    },
    { work: "Peak memory of that", baseline: "", measured: megabytes(peak), target: "300 MB", holds: peak <= 300e6 },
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
