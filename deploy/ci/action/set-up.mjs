import { appendFileSync, mkdirSync, mkdtempSync, symlinkSync } from "node:fs";
import path from "node:path";
import { install } from "./install.mjs";
import { attempt, escaped, input, run, save } from "./runner.mjs";

// The runner hides a secret by itself, but not a token that an earlier step fetched.
const token = process.env.TFWALK_TOKEN?.trim();
if (token) console.log(`::add-mask::${escaped(token)}`);

attempt("Terraform will not be traced", () => {
  const home = mkdtempSync(path.join(process.env.RUNNER_TEMP, "tfwalk-"));
  const [bin, state, tfwalk] = ["bin", "state", "bin/tfwalk"].map((name) => path.join(home, name));
  mkdirSync(bin);
  install(tfwalk);
  run(tfwalk, ["shims", bin]);

  // The job's own, so that on a lasting runner no other job's run can be reported as this one's.
  if (input("history")) {
    const history = path.resolve(input("history"));
    for (const directory of [history, state]) mkdirSync(directory, { recursive: true, mode: 0o700 });
    symlinkSync(history, path.join(state, "history"));
  }
  save("GITHUB_ENV", "TFWALK_STATE", state);
  save("GITHUB_STATE", "directory", state);
  save("GITHUB_STATE", "tfwalk", tfwalk);
  appendFileSync(process.env.GITHUB_PATH, `${bin}\n`);
});
