// What `tfwalk run` adds to a command, with history and the live view on.
import { once } from "node:events";
import { createServer } from "node:http";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { startAwsStandIn } from "../examples/estate/aws-stand-in.mjs";
import { logOverrides } from "../services/wrapper/src/log-settings.ts";
import { executable } from "../test/support/built.ts";
import { type Row, seconds } from "./pipeline-support.ts";
import { awsParameters, preparePlan, SHAPES, type Tool } from "./plans.ts";
import { medianTimes, ratio } from "./timing.ts";
import { usageOf } from "./usage.ts";

const TOOLS = { terraform: { name: "Terraform", most: 1.15 }, tofu: { name: "OpenTofu", most: 1.35 } };
const ROUNDS = 31;
const AWS = { resources: 400, rounds: 11, most: 1.05 };
const LEAST_WRAPPER = fileURLToPath(new URL("least-wrapper.mjs", import.meta.url));

const wrapperOf = ({ tfwalk }): string[] => [tfwalk, "run", "--"];

/** With the log that the wrapper asks for, and nothing reading it. No wrapper can cost less. */
function loggingTo(file: string): string[] {
  const variables = Object.entries(logOverrides("temp-path", {}, file)).filter(([, value]) => value !== undefined);
  return ["sh", "-c", ': > "$0"; exec env "$@"', file, ...variables.map((pair) => pair.join("="))];
}

async function planRow(tool: Tool, what: string, { cwd, plan }, options): Promise<Row> {
  const { directory, env, rounds, builtIn, most = TOOLS[tool].most } = options;
  const { stderr, cpuMs } = await usageOf([...wrapperOf(options), ...plan], { directory, env, cwd });
  // A wrapper that gave up would look quick.
  if (!stderr.includes("plan: success") || stderr.includes("tfwalk: warning")) throw new Error(stderr);
  const logging = loggingTo(path.join(directory, "alone.log"));
  const ways = [[], [process.execPath, ...wrapperOf(options)], logging, [...logging, process.execPath, LEAST_WRAPPER]];
  const others = Object.entries({
    "its built-in tracing": builtIn,
    "under the executable": executable && [executable, "run", "--"],
  }).filter(([, way]) => way);
  const commands = [...ways, ...others.map(([, way]) => way)].map((way) => [...way, ...plan]);
  const [bareMs, wrappedMs, loggingMs, leastMs, ...othersMs] = await medianTimes(commands, rounds, { cwd, env });
  const othersText = others.map(([name], at) => `; ${name}: ${ratio(othersMs[at], bareMs)}`).join("");
  const floors = `its logging alone: ${ratio(loggingMs, bareMs)}; with its lines counted: ${ratio(leastMs, bareMs)}`;
  return {
    work: `run -- ${tool} plan of ${what}`,
    baseline: `bare ${TOOLS[tool].name}: ${seconds(bareMs)}; ${floors}${othersText}`,
    measured: `${seconds(wrappedMs)}, ${ratio(wrappedMs, bareMs)}; tfwalk's own processor time: ${seconds(cpuMs)}`,
    target: `at most ${most} times`,
    holds: wrappedMs <= most * bareMs,
  };
}

async function planRows(tool: Tool, options, builtIn?: string[]): Promise<Row[]> {
  const rows: Row[] = [];
  for (const [shape, modules] of Object.entries(SHAPES)) {
    const timing = { rounds: ROUNDS, ...options, builtIn: rows.length === 0 && builtIn };
    rows.push(await planRow(tool, `500 resources in ${shape}`, await preparePlan(tool, modules, options), timing));
  }
  return rows;
}

export async function measureAws(options): Promise<Row[]> {
  const aws = await startAwsStandIn();
  try {
    const env = { ...options.env, AWS_EC2_METADATA_DISABLED: "true" };
    const { cwd, plan } = await preparePlan("terraform", { ".": awsParameters(AWS.resources, aws.url) }, options);
    await execa(plan[0], ["apply", "-auto-approve"], { cwd, env, extendEnv: false });
    const what = `${AWS.resources} resources of the AWS provider, which it refreshes`;
    return [await planRow("terraform", what, { cwd, plan }, { ...AWS, ...options, env })];
  } finally {
    aws.stop();
  }
}

export async function measureTerraform(options): Promise<Row[]> {
  const commands = [
    [process.execPath, "-e", "0"],
    [process.execPath, ...wrapperOf(options), "true"],
  ];
  const [nodeMs, trueMs] = await medianTimes(commands, 21, { env: options.env });
  return [
    ...(await planRows("terraform", options)),
    {
      work: "run -- true, from start to exit",
      baseline: `node -e 0: ${nodeMs.toFixed(0)} ms`,
      measured: `${trueMs.toFixed(0)} ms, ${ratio(trueMs, nodeMs)}`,
      target: "at most 4 times",
      holds: trueMs <= 4 * nodeMs,
    },
  ];
}

export async function measureTofu(options): Promise<Row[]> {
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
  const rows = await planRows("tofu", options, builtIn).finally(() => collector.close());
  if (exports === 0) throw new Error("OpenTofu's own tracing sent nothing, so it was not measured.");
  return rows;
}
