import { appendFileSync, existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { attempt, input, printAsText, run, warn } from "./runner.mjs";

// The job's own runs are explained, even where a later step asks a server.
const server = process.env.TFWALK_SERVER;
delete process.env.TFWALK_SERVER;

const tfwalk = (...args) => run(process.env.STATE_tfwalk, args);
const isOn = (name) => input(name).toLowerCase() !== "false";

function report(state) {
  const rootModule = input("working-directory") || ".";
  const explain = (...format) =>
    tfwalk("report", "--job", `--state=${state}`, ...(rootModule === "." ? [] : [`--chdir=${rootModule}`]), ...format);
  if (isOn("summary")) {
    attempt("There is no summary", () => appendFileSync(process.env.GITHUB_STEP_SUMMARY, explain("--markdown")));
  }
  if (isOn("annotations")) {
    attempt("There are no annotations", () => process.stdout.write(explain("--annotations", "github")));
  }
}

function shipWhatIsLeft(state) {
  process.env.TFWALK_SERVER = server ?? "";
  const fleet = process.env.TFWALK_BROKERS ? "Kafka" : "the server";
  attempt(`Some events did not reach ${fleet}`, () =>
    tfwalk("tail", "--once", "--ship-timeout=2m", `--state=${state}`),
  );
}

// Not set if the set-up failed, which has said why.
const state = process.env.STATE_directory;
if (state) {
  const log = path.join(state, "shims.log");
  if (existsSync(log)) attempt("The shims' log cannot be read", () => printAsText(readFileSync(log, "utf8")));
  if (existsSync(path.join(state, "traces"))) report(state);
  else warn("Nothing was traced. This action must come after the step that installs Terraform, and before it runs.");
  if (process.env.TFWALK_BROKERS || (server && process.env.TFWALK_TOKEN)) shipWhatIsLeft(state);
}
