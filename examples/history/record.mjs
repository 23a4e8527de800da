// Records runs.jsonl.br anew, in about six minutes:  node examples/history/record.mjs TERRAFORM TOFU PLUGIN-DIRECTORY
// With the names of some projects after that, the others stay as they are.
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { brotliCompressSync, brotliDecompressSync } from "node:zlib";
import { execa } from "execa";
import { startAwsStandIn } from "../estate/aws-stand-in.mjs";

const [terraform, tofu, plugins] = process.argv.slice(2, 5).map((argument) => path.resolve(argument));
const isWanted = (name) => process.argv.length === 5 || process.argv.slice(5).includes(name);
const RECORDING = new URL("runs.jsonl.br", import.meta.url);
const tfwalk = fileURLToPath(new URL("../../dist/tfwalk.js", import.meta.url));
const scratch = mkdtempSync(path.join(tmpdir(), "history-"));

const DELAYS_MS = {
  "/zone": 1500,
  "/record/plain": 3500,
  "/record/health": 6500,
  "/subnet": 3500,
  "/registry": 500,
  "/index": 4500,
};
/** For how many more requests the registry is down. A run makes two before it gives up. */
const outages = {
  "checkout&release=1": 2,
  "checkout&release=5": 2,
  "indexer&release=2": 2,
  "indexer&release=3": 2,
  "indexer&release=6": 2,
};
const api = createServer(({ url }, response) => {
  if (outages[url.split("image=")[1]]-- > 0) response.statusCode = 503;
  const delayMs = DELAYS_MS[url.split("?")[0]] * (0.85 + Math.random() * 0.2);
  setTimeout(() => response.setHeader("content-type", "text/plain").end("ok"), delayMs);
});
await once(api.listen(0, "127.0.0.1"), "listening");
const aws = await startAwsStandIn({ delayMs: () => 900 });

const PROJECTS = [
  {
    name: "dns",
    team: "edge",
    runs: 26,
    command: (run) => [terraform, "plan", `-var=detail=${run < 17 ? "plain" : "health"}`],
  },
  {
    name: "network",
    team: "edge",
    runs: 22,
    program: tofu,
    command: (run) => [tofu, "plan", `-parallelism=${run < 12 ? 10 : 15}`],
  },
  {
    name: "database",
    team: "data",
    runs: 14,
    command: (run) => {
      const plan = `terraform plan -out=plan -var=release=${run} ${run === 11 ? "-var='migration=sleep 2; exit 1'" : ""}`;
      return ["sh", "-c", `${plan} && terraform apply plan`];
    },
  },
  { name: "settings", team: "apps", runs: 4, endpoint: aws.url, command: () => [terraform, "plan"] },
  {
    name: "checkout",
    team: "payments",
    runs: 7,
    retried: [1, 5],
    command: (run) => [terraform, "apply", "-auto-approve", `-var=release=${run}`, `-var=check=${run !== 3}`],
  },
  {
    name: "search",
    team: "apps",
    runs: 8,
    retried: [2, 6],
    command: (run) => [terraform, "plan", `-var=release=${run}`],
  },
  { name: "workers", team: "apps", runs: 3, command: () => [terraform, "plan"] },
];

/** Each project has a clone of its own, so that they can be recorded side by side. */
async function record({ name, team, runs, retried = [], command, program = terraform, endpoint }, place) {
  const cwd = path.join(scratch, name, "shop/live", name);
  mkdirSync(cwd, { recursive: true });
  cpSync(new URL(name, import.meta.url), cwd, { recursive: true });
  const env = {
    PATH: `${path.dirname(terraform)}:${process.env.PATH}`,
    HOME: scratch,
    TZ: "UTC",
    CHECKPOINT_DISABLE: "1",
    AWS_EC2_METADATA_DISABLED: "true",
    TF_VAR_endpoint: endpoint ?? `http://127.0.0.1:${api.address().port}`,
  };
  const inProject = execa({ cwd, env, extendEnv: false });
  await inProject`git init ../..`;
  await inProject`${program} init -plugin-dir=${plugins}`;
  const traces = [];
  for (let run = 0; run < runs; run++) {
    await inProject`git -c user.name=example -c user.email=example@example.com commit --allow-empty -m ${`${name} ${run}`}`;
    const attributes = `host.name=runner,team=${team},vcs.change.id=${400 + Math.round((run / runs) * 30) * PROJECTS.length + place}`;
    let trace = "";
    for (const attempt of retried.includes(run) ? [1, 2] : [1]) {
      const out = path.join(scratch, `${name}-${run}-${attempt}.jsonl`);
      await inProject({
        reject: false,
        env: { OTEL_RESOURCE_ATTRIBUTES: attributes },
      })`${process.execPath} ${tfwalk} run --out ${out} -- ${command(run)}`;
      trace += readFileSync(out, "utf8");
    }
    traces.push(JSON.stringify({ project: name, trace }));
  }
  return traces;
}

try {
  const earlier = String(brotliDecompressSync(readFileSync(RECORDING)))
    .trimEnd()
    .split("\n");
  const kept = ({ name }) => earlier.filter((line) => JSON.parse(line).project === name);
  const lines = await Promise.all(
    PROJECTS.map((each, place) => (isWanted(each.name) ? record(each, place) : kept(each))),
  );
  // The only edit: this machine's paths.
  const text = `${lines.flat().join("\n")}\n`
    .replaceAll(scratch, "/srv")
    .replaceAll(path.dirname(terraform), "/usr/local/bin");
  writeFileSync(RECORDING, brotliCompressSync(text));
} finally {
  aws.stop();
  api.close();
  rmSync(scratch, { recursive: true });
}
