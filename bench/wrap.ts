// What `tfwalk run` adds to a command. Nothing here waits on an API, so the cost has nowhere to hide.
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { execa } from "execa";
import { program } from "../test/support/find-program.ts";
import { type Row, seconds } from "./pipeline-support.ts";
import { medianTimes, ratio } from "./timing.ts";

const [LAYERS, WIDTH] = [10, 50];

function configuration(): string {
  const resources = Array.from({ length: LAYERS * WIDTH }, (_, index) => {
    const after = index < WIDTH ? '"first"' : `null_resource.r${index - WIDTH}.id`;
    return `resource "null_resource" "r${index}" {\n  triggers = { after = ${after} }\n}\n`;
  });
  return `terraform {\n  required_providers {\n    null = { source = "registry.terraform.io/hashicorp/null" }\n  }\n}\n${resources.join("")}`;
}

async function planTimes(tool: string, ways: string[][], { directory, env }): Promise<number[]> {
  const cwd = path.join(directory, tool);
  mkdirSync(cwd);
  writeFileSync(path.join(cwd, "main.tf"), configuration());
  await execa(program(tool), ["init", `-plugin-dir=${program("providers")}`], { cwd, env, extendEnv: false });
  const commands = ways.map((way) => [...way, program(tool), "plan", "-input=false"]);
  return medianTimes(commands, 9, { cwd, env });
}

export async function measure(options): Promise<Row[]> {
  const wrapper = [process.execPath, options.tfwalk, "run", "--"];
  const [nodeMs, trueMs] = await medianTimes(
    [
      [process.execPath, "-e", "0"],
      [...wrapper, "true"],
    ],
    21,
    { env: options.env },
  );
  const [bareMs, wrappedMs] = await planTimes("terraform", [[], wrapper], options);

  let exports = 0;
  const collector = createServer((request, response) => {
    exports++;
    request.resume().on("end", () => response.end());
  });
  await once(collector.listen(0, "127.0.0.1"), "listening");
  const builtIn = [
    "env",
    "OTEL_TRACES_EXPORTER=otlp",
    "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf",
    `OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:${collector.address().port}`,
  ];
  const [tofuMs, tofuWrappedMs, builtInMs] = await planTimes("tofu", [[], wrapper, builtIn], options).finally(() =>
    collector.close(),
  );
  if (exports === 0) throw new Error("OpenTofu's own tracing sent nothing, so it was not measured.");

  const plan = `plan of ${LAYERS * WIDTH} null_resources`;
  return [
    {
      work: `run -- terraform ${plan}`,
      baseline: `bare Terraform: ${seconds(bareMs)}`,
      measured: `${seconds(wrappedMs)}, ${ratio(wrappedMs, bareMs)}`,
      target: "at most 1.25 times",
      holds: wrappedMs <= 1.25 * bareMs,
    },
    {
      work: `run -- tofu ${plan}`,
      baseline: `bare OpenTofu: ${seconds(tofuMs)}; with its built-in tracing: ${ratio(builtInMs, tofuMs)}`,
      measured: `${seconds(tofuWrappedMs)}, ${ratio(tofuWrappedMs, tofuMs)}`,
      target: "none",
      holds: true,
    },
    {
      work: "run -- true, from start to exit",
      baseline: `node -e 0: ${nodeMs.toFixed(0)} ms`,
      measured: `${trueMs.toFixed(0)} ms, ${ratio(trueMs, nodeMs)}`,
      target: "at most 4 times",
      holds: trueMs <= 4 * nodeMs,
    },
  ];
}
