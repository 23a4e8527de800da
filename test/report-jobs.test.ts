import path from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { chromium } from "playwright-core";
import { expect, it, onTestFinished } from "vitest";
import { describeWith, itWith, program } from "./support/programs.ts";
import { isolatedEnv, scratchDirectory, tfwalk, writeFiles } from "./support/workspace.ts";
import { pathWith } from "./support/wrapping.ts";

const sleeping = (seconds) =>
  `\nresource "terraform_data" "work" {\n  provisioner "local-exec" { command = "sleep ${seconds}" }\n}\n`;

function workplace(files, programs = ["terraform"]) {
  const cwd = scratchDirectory();
  writeFiles(cwd, files);
  const env = { PATH: pathWith(...programs), XDG_STATE_HOME: path.join(cwd, "state"), TG_NON_INTERACTIVE: "true" };
  const output = async (args, more = {}) => {
    const { stdout, stderr, exitCode } = await tfwalk(args, { cwd, env: { ...env, ...more } });
    expect(exitCode, stderr).toBe(0);
    return stdout;
  };
  const shell = (script, more = {}) =>
    execa("sh", ["-c", script], {
      cwd,
      env: { ...isolatedEnv(cwd), ...env, ...more },
      extendEnv: false,
      reject: false,
    });
  return { cwd, output, shell, report: async (...args) => JSON.parse(await output(["report", "--json", ...args])) };
}

describeWith(["terraform"], "the report of a job", () => {
  const SCRIPT = "terraform -chdir=live/a apply -auto-approve; sleep 3; terraform -chdir=live/b apply -auto-approve";
  const UNITS = { "live/a/main.tf": sleeping(1), "live/b/main.tf": sleeping(0) };

  it("shows a script's pause, and points at each unit's own files", async () => {
    const { output, report } = workplace(UNITS);
    await output(["run", "--", "sh", "-c", SCRIPT]);
    const { job } = await report();
    const steps = job.criticalPath.map(({ name, unit }) => unit ?? name);
    const PAUSE = "outside any run";
    expect(steps.slice(0, 4)).toEqual([PAUSE, "live/a", PAUSE, "live/b"]);
    // A last pause follows only if the script took a millisecond to end.
    expect([[], [PAUSE]]).toContainEqual(steps.slice(4));
    expect(job.criticalPath[2].durationMs).toBeGreaterThan(2900);
    expect(job.findings.map(({ title }) => title).join()).toContain(
      "outside any run, between live/a (apply) and live/b",
    );
    expect(await output(["report", "--annotations", "github"])).toContain("file=live/a/main.tf,line=2,");
  });

  it("takes the steps of one CI job together, and no other's", async () => {
    const { output, report } = workplace({ "main.tf": sleeping(0) });
    const inJob = (id) => ({
      GITLAB_CI: "true",
      CI_PIPELINE_ID: "5",
      CI_JOB_ID: id,
      CI_COMMIT_SHA: "c".repeat(40),
      CI_MERGE_REQUEST_IID: "12",
      OTEL_RESOURCE_ATTRIBUTES: "team=edge",
    });
    await output(["run", "--", "terraform", "plan"], inJob("1"));
    const [earlier] = (await report()).runs;
    for (const command of [["plan"], ["apply", "-auto-approve"]])
      await output(["run", "--", "terraform", ...command], inJob("2"));

    const { job, runs } = await report("--job");
    expect(job.timeline.map(({ name }) => name)).toEqual(["terraform plan", "terraform apply"]);
    expect(runs[0]).toMatchObject({ commit: "c".repeat(40), pullRequest: "12", attributes: { team: "edge" } });
    expect(await output(["report", "--job"])).toMatch(/pull\srequest\s12,\scommit\scccccccc,\steam=edge/);
    expect((await report("--job", earlier.id.slice(0, 8))).runs.map(({ id }) => id)).toEqual([earlier.id]);
    expect((await report("--job", runs[0].traceId)).runs).toHaveLength(2);
  });

  it("takes several logs", async () => {
    const { shell, report } = workplace({ "main.tf": sleeping(0) });
    await shell("TF_LOG_PATH=p.log terraform plan; TF_LOG_PATH=a.log terraform apply -auto-approve", {
      TF_LOG: "trace",
    });
    expect((await report("a.log", "p.log")).job.timeline.map(({ name }) => name)).toEqual([
      "terraform plan",
      "terraform apply",
    ]);
  });

  itWith(["terragrunt"], "follows Terragrunt's order in its log, and counts a unit that failed once", async () => {
    const after = (unit) => `dependencies { paths = ["../${unit}"] }`;
    const { shell, report } = workplace(
      {
        "net/terragrunt.hcl": "",
        "net/main.tf": sleeping(0),
        "db/terragrunt.hcl": after("net"),
        "db/main.tf": sleeping(3),
        "mail/terragrunt.hcl": after("net"),
        "mail/main.tf": sleeping("0; false"),
      },
      ["terraform", "terragrunt"],
    );
    await shell("terragrunt run --all --log-level debug --log-format json -- apply >all.log 2>&1", { TF_LOG: "trace" });
    const { job } = await report("all.log");
    expect(job).toMatchObject({ result: "failure", orderInferred: false });
    expect(job.findings.filter(({ kind }) => kind === "failure").map(({ unit }) => unit)).toEqual(["mail"]);
    expect(job.criticalPath.at(-1).name).toBe("terraform apply db");
  });

  itWith(["terragrunt"], "names the units that Terragrunt runs through the shims, and knows their order", async () => {
    const { cwd, output, shell } = workplace(
      {
        ".git/HEAD": "",
        "live/net/terragrunt.hcl": "",
        "live/net/main.tf": `${sleeping(1)}terraform {\n  backend "local" {}\n}\n`,
        "live/db/terragrunt.hcl": 'dependencies { paths = ["../net"] }',
        "live/db/main.tf": sleeping(2),
        "live/mail/terragrunt.hcl": "",
        "live/mail/main.tf": 'terraform {\n  backend "local" {}\n}\n',
      },
      ["terraform", "terragrunt"],
    );
    await output(["shims", "shims", "terraform"]);
    const ci = {
      GITLAB_CI: "true",
      CI_PIPELINE_ID: "5",
      CI_JOB_ID: "1",
      TG_TF_PATH: path.join(cwd, "shims/terraform"),
    };
    expect((await shell("cd live && terragrunt run --all -- apply", ci)).exitCode).toBe(0);
    const { job } = JSON.parse(await output(["report", "--job", "--json"]));
    expect(job.orderInferred).toBe(false);
    expect([...new Set(job.criticalPath.flatMap(({ unit }) => unit ?? []))]).toEqual(["live/net", "live/db"]);
    for (const chdir of [".", "live"]) {
      const annotations = await output(["report", "--job", "--chdir", chdir, "--annotations", "github"]);
      expect(annotations).toContain("file=live/db/main.tf,line=2,");
    }
  });

  itWith(["chromium"], "has a page on which a run's bar opens that run", async () => {
    const { cwd, shell, output } = workplace(UNITS);
    await shell(SCRIPT, { TF_LOG: "trace", TF_LOG_PATH: path.join(cwd, "all.log") });
    await output(["report", "all.log", "--html", "page.html"]);
    const browser = await chromium.launch({ executablePath: program("chromium") });
    onTestFinished(() => browser.close());
    const page = await browser.newPage({ offline: true });
    await page.goto(pathToFileURL(path.join(cwd, "page.html")).href);
    expect(await page.locator(".job-name").allTextContents()).toEqual([
      "1. terraform apply live/a",
      "outside any run",
      "2. terraform apply live/b",
    ]);
    await page.getByRole("button", { name: "2. terraform apply live/b" }).click();
    expect(await page.locator("#verdict").textContent()).toContain("live/b succeeded");
  });
});
