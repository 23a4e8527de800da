// `npm start`: traces the bundled log, then explains it. With arguments, `npm start -- …` is tfwalk itself.
import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";

function tfwalk(args, env = process.env) {
  process.stderr.write(`\n$ tfwalk ${args.join(" ")}\n`);
  const { status } = spawnSync(process.execPath, ["dist/tfwalk.js", ...args], { env, stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

if (process.argv.length > 2) {
  tfwalk(process.argv.slice(2));
} else {
  // The demo is no run of the user's: it stays out of their history, their backend and their CI job's trace.
  const own = Object.entries(process.env).filter(([name]) => !/^(TFWALK_|OTEL_|TRACEPARENT$|TF_WORKSPACE$)/.test(name));
  const env = { ...Object.fromEntries(own), TFWALK_STATE: "demo/start" };
  rmSync(env.TFWALK_STATE, { recursive: true, force: true });
  mkdirSync("demo", { recursive: true });
  tfwalk(["trace", "examples/estate/apply.log.gz", "--out", "demo/trace.jsonl"], env);
  tfwalk(["report", "demo/trace.jsonl", "--html", "demo/report.html"], env);
  console.error(`
To see the page of \`tfwalk serve\`, with four weeks of example history and a live run:

  npm run example      then open the link that it prints
`);
}
