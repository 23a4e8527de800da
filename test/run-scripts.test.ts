import { expect, it } from "vitest";
import { describeWith, program } from "./support/programs.ts";
import { runsOf } from "./support/spans.ts";
import { scratchDirectory, writeFiles } from "./support/workspace.ts";
import { configuration, pathWith, QUICK_APPLY, readIn, tracedIn, wrap } from "./support/wrapping.ts";

const facts = (run, ...keys) => keys.map((key) => run.attributes[key]);

describeWith(["terraform", "tofu"], "a script that runs Terraform several times", () => {
  const env = () => ({ PATH: pathWith("terraform", "tofu") });

  it("gives each its own run and exit code, in one trace", async () => {
    const cwd = configuration(QUICK_APPLY);
    const script =
      "terraform -version; terraform plan -detailed-exitcode; tofu apply -auto-approve; terraform plan -nonsense; exit 5";
    const { exitCode } = await wrap(cwd, ["sh", "-c", script], { env: env() });
    expect(exitCode).toBe(5);
    const runs = runsOf(tracedIn(cwd));
    expect(
      runs.map((run) => facts(run, "terraform.tool", "terraform.command", "terraform.result", "process.exit.code")),
    ).toEqual([
      ["terraform", "plan", "success", 2],
      ["opentofu", "apply", "success", 0],
      ["terraform", "plan", "failure", 1],
    ]);
    expect(new Set(runs.map((run) => run.traceId)).size).toBe(1);
  });

  it("is traced when it calls Terraform by its full path, but lends it no exit code", async () => {
    const cwd = configuration(QUICK_APPLY);
    await wrap(cwd, ["sh", "-c", '"$0" plan; "$0" apply -auto-approve; exit 5', program("terraform")]);
    expect(
      runsOf(tracedIn(cwd)).map((run) => facts(run, "terraform.command", "terraform.result", "process.exit.code")),
    ).toEqual([
      ["plan", "success", undefined],
      ["apply", "success", undefined],
    ]);
  });

  it("gets a log that it asks for itself, complete when Terraform returns", async () => {
    const cwd = configuration(QUICK_APPLY);
    const script =
      "TF_LOG=info TF_LOG_PATH=own.log terraform plan; cp own.log copy.log; TF_LOG=trace terraform plan 2>stderr.log";
    await wrap(cwd, ["sh", "-c", script], { env: env() });
    expect(readIn(cwd, "copy.log")).toContain("plan operation completed");
    expect(readIn(cwd, "copy.log")).not.toMatch(/\[(TRACE|DEBUG)\]/);
    expect(readIn(cwd, "stderr.log")).toContain("starting visit");
    expect(runsOf(tracedIn(cwd)).map((run) => run.attributes["terraform.log.level"])).toEqual(["trace", "trace"]);
  });
});

describeWith(["terragrunt", "terraform", "tofu"], "terragrunt run --all apply", () => {
  // Neither of the first two can finish until the other has begun, so their logs are surely written at once.
  const meeting = (cwd, me, other) => `resource "terraform_data" "${me}" {
    provisioner "local-exec" { command = "touch ${cwd}/${me}.here; until [ -e ${cwd}/${other}.here ]; do sleep 0.1; done" }
  }`;

  it.each([
    ["on PATH", "opentofu", () => ({ PATH: pathWith("tofu") })],
    ["in TG_TF_PATH", "terraform", () => ({ TG_TF_PATH: program("terraform") })],
    ["in --tf-path", "terraform", () => ({}), () => ["--tf-path", program("terraform")]],
  ])(
    "with its tool %s gives each unit a run named for its directory, in one trace",
    async (_, tool, env, flags = () => []) => {
      const cwd = scratchDirectory();
      writeFiles(cwd, {
        "core/network/terragrunt.hcl": "",
        "core/network/main.tf": meeting(cwd, "network", "dns"),
        "dns/terragrunt.hcl": "",
        "dns/main.tf": meeting(cwd, "dns", "network"),
        "app/terragrunt.hcl": 'terraform {\n source = "../module"\n}\ndependencies {\n paths = ["../core/network"]\n}',
        "module/main.tf": 'resource "terraform_data" "app" {}',
      });
      const command = [
        program("terragrunt"),
        "run",
        "--all",
        "--non-interactive",
        "--parallelism",
        "4",
        ...flags(),
        "apply",
      ];
      const { exitCode, stderr } = await wrap(cwd, command, { env: env() });
      expect(exitCode, stderr).toBe(0);

      const spans = tracedIn(cwd);
      expect(new Set(spans.map((span) => span.traceId)).size).toBe(1);
      const byId = new Map(spans.map((span) => [span.spanId, span]));
      const runOf = (span) => (span.type === "run" ? span : runOf(byId.get(span.parentSpanId)));
      const units = spans
        .filter((span) => span.attributes["terraform.address"])
        .map((span) => `${span.attributes["terraform.address"]} in ${runOf(span).attributes["terraform.unit"]}`);
      expect([...new Set(units)].sort()).toEqual([
        "terraform_data.app in app",
        "terraform_data.dns in dns",
        "terraform_data.network in core/network",
      ]);

      const applies = runsOf(spans).filter((run) => run.attributes["terraform.command"] === "apply");
      expect(Object.fromEntries(applies.map((run) => facts(run, "terraform.unit", "terraform.unit.after")))).toEqual({
        app: ["core/network"],
        "core/network": [],
        dns: [],
      });
      expect(applies).toHaveLength(3);
      const [job, ...otherRoots] = spans.filter((span) => !span.parentSpanId);
      expect([job.name, job.type, otherRoots]).toEqual(["terragrunt", "job", []]);
      expect(stderr.match(/^tfwalk: \S.*/gm)).toEqual([
        expect.stringMatching(/terragrunt: success, .* runs in 3 units/),
      ]);
      for (const run of applies) {
        expect(run.name).toContain(run.attributes["terraform.unit"]);
        expect(facts(run, "terraform.tool", "terraform.result", "process.exit.code", "terraform.notes")).toEqual([
          tool,
          "success",
          0,
          undefined,
        ]);
      }
    },
  );
});
