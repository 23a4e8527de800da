// `npm run example`: serves the bundled history, and one live run, from a state directory of its own. Arguments go
// to `tfwalk serve`.
import { spawn, spawnSync } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { replay } from "../examples/estate/replay.mjs";
import { layOutHistory } from "../examples/history/lay-out.mjs";

const [STATE, LOGS] = ["demo/state", "demo/logs"];
const REPLAYED = "shop/live/estate";
const PAUSE_MS = 3000;

// A variable such as TFWALK_BROKERS would send the example to the user's fleet.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(TFWALK|OTEL)_/.test(name)));
const tfwalk = (...args) => ["dist/tfwalk.js", ...args, "--state", STATE];

for (const directory of [STATE, LOGS]) rmSync(directory, { recursive: true, force: true });
mkdirSync(LOGS, { recursive: true });
layOutHistory(STATE);
console.log(`These are real runs of examples/history, with their dates spread over the last four weeks.
The live run is the log of examples/estate, replayed over and over, and only its latest replay is kept.
All of it stays in demo/. Ctrl-C ends it.\n`);
spawnSync(process.execPath, tfwalk("trends"), { env, stdio: "inherit" });
console.log();

const tail = spawn(process.execPath, tfwalk("tail", `${LOGS}/*.log`, "--project", REPLAYED), {
  env: { ...env, OTEL_RESOURCE_ATTRIBUTES: "example=replayed,host.name=runner" },
  stdio: "ignore",
});
const serve = spawn(process.execPath, tfwalk("serve", ...process.argv.slice(2)), { env, stdio: "inherit" });
serve.on("exit", (code) => process.exit(code ?? 0));
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => serve.kill());
process.on("exit", () => tail.kill("SIGKILL"));

/** They would crowd out the history. The latest stays, for whoever watched it end. */
function forgetEarlierReplays() {
  const { status, stdout } = spawnSync(process.execPath, tfwalk("runs", "--project", REPLAYED, "--json"), { env });
  // Ctrl-C reaches that command too.
  if (status !== 0) return;
  const [, ...earlier] = JSON.parse(stdout).runs.map(({ id }) => id);
  if (earlier.length > 0) spawnSync(process.execPath, tfwalk("forget", ...earlier), { env });
}

for (let round = 1; ; round++) {
  await replay(`${LOGS}/${round}.log`);
  await sleep(PAUSE_MS);
  rmSync(`${LOGS}/${round - 1}.log`, { force: true });
  forgetEarlierReplays();
}
