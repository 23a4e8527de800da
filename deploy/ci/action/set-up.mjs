import { appendFileSync, existsSync, mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { attempt, escaped, inCheckout, input, node, save, tfwalk } from "./runner.mjs";

// The runner hides a secret by itself, but not a token that an earlier step fetched.
const token = process.env.TFWALK_TOKEN?.trim();
if (token) console.log(`::add-mask::${escaped(token)}`);

attempt("Terraform will not be traced", () => {
  const entry = inCheckout("dist/tfwalk.js");
  if (!existsSync(entry)) node(inCheckout("scripts/prepare.mjs"));

  const home = mkdtempSync(path.join(process.env.RUNNER_TEMP, "tfwalk-"));
  const [bin, state] = [path.join(home, "bin"), path.join(home, "state")];
  tfwalk("shims", bin);
  // With the runner's own Node, because the job may have none, or choose an old one.
  const launcher = `#!${process.execPath}\nimport(${JSON.stringify(pathToFileURL(entry))});\n`;
  writeFileSync(path.join(bin, "tfwalk"), launcher, { mode: 0o755 });

  // The job's own, so that on a lasting runner no other job's run can be reported as this one's.
  if (input("history")) {
    const history = path.resolve(input("history"));
    for (const directory of [history, state]) mkdirSync(directory, { recursive: true, mode: 0o700 });
    symlinkSync(history, path.join(state, "history"));
  }
  save("GITHUB_ENV", "TFWALK_STATE", state);
  save("GITHUB_STATE", "directory", state);
  appendFileSync(process.env.GITHUB_PATH, `${bin}\n`);
});
