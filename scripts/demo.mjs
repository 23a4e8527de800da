// `npm start`: traces the bundled log, then explains it. With arguments, `npm start -- …` is tfwalk itself.
import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";

function tfwalk(...args) {
  process.stderr.write(`\n$ tfwalk ${args.join(" ")}\n`);
  const { status } = spawnSync(process.execPath, ["dist/tfwalk.js", ...args], { stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

if (process.argv.length > 2) {
  tfwalk(...process.argv.slice(2));
} else {
  mkdirSync("demo", { recursive: true });
  tfwalk("trace", "examples/estate/apply.log.gz", "--out", "demo/trace.jsonl");
  tfwalk("report", "demo/trace.jsonl", "--html", "demo/report.html");
  console.error(`
To see the page of \`tfwalk serve\`, with four weeks of example history and a live run:

  npm run example      then open http://127.0.0.1:4680
`);
}
