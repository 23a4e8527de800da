import path from "node:path";
import { execa } from "execa";
import { expect, it } from "vitest";
import { startAlertmanager } from "./support/monitoring.ts";
import { inIdOrder } from "./support/pipeline.ts";
import { describeWith, itWith, program } from "./support/programs.ts";
import { startReceiver } from "./support/receiver.ts";
import { savedRuns } from "./support/saved-runs.ts";
import { SERVER_PROGRAMS, sharedServers, soon } from "./support/shared-servers.ts";
import { runsOf } from "./support/spans.ts";
import { isolatedEnv, writeFiles } from "./support/workspace.ts";
import { HELD_APPLY, pathWith, QUICK_APPLY, tracedIn } from "./support/wrapping.ts";

const jobsOf = (spans) => spans.filter(({ type }) => type === "job");

describeWith([...SERVER_PROGRAMS, "terraform"], "a job through Kafka", () => {
  const servers = sharedServers();

  function estate() {
    const pipeline = servers.pipeline();
    writeFiles(pipeline.directory, { "dns/main.tf": QUICK_APPLY, "db/main.tf": HELD_APPLY });
    const env = { PATH: pathWith("terraform"), OTEL_RESOURCE_ATTRIBUTES: "team=edge", TFWALK_STATE: "state" };
    const flags = ["--project", "shop", "--out", "trace.jsonl"];
    return {
      pipeline,
      script: (script, ...more) => pipeline.run(["run", ...flags, ...more, "--", "sh", "-c", script], { env }),
      finish: () => writeFiles(pipeline.directory, { "db/finish": "" }),
    };
  }

  it("gives the fleet and the machine the same spans, and each alert once, through a parser's restart", async () => {
    const { pipeline, script, finish } = estate();
    const webhook = await startReceiver();
    const alerting = ["--stalled", "1s", "--alert-webhook", webhook.url];
    const startParser = () => pipeline.parser([...alerting, "--metric-labels", "team,terraform.project"]);
    const [first] = await Promise.all([startParser(), pipeline.exporter()]);
    await first.ready();
    const running = script("terraform -chdir=dns plan; terraform -chdir=db apply -auto-approve", ...alerting);
    await soon(() => first.metric('tfwalk_alerts_firing{team="edge",terraform_project="shop/db"')).toBe(1);
    await soon(() => first.metric('tfwalk_notices_total{outcome="delivered"')).toBe(1);
    await soon(() => first.metric('tfwalk_run_duration_seconds_count{team="edge",terraform_project="shop/dns"')).toBe(
      1,
    );
    await soon(() => first.metric("tfwalk_open_runs")).toBe(1);
    await first.stop();
    const second = await (await startParser()).ready();
    finish();
    const { stderr, exitCode } = await running;

    expect(exitCode).toBe(0);
    const local = tracedIn(pipeline.directory);
    await soon(() => inIdOrder(pipeline.exported())).toEqual(inIdOrder(local));
    expect(runsOf(local).map((run) => run.parentSpanId)).toEqual(Array(2).fill(jobsOf(local)[0].spanId));
    expect(stderr.match(/ALERT stalled.*project shop\/db, unit db, .*team=edge/g)).toHaveLength(1);
    expect(stderr).toMatch(/tfwalk: sh: success, .*2 runs/);
    expect(savedRuns(path.join(pipeline.directory, "state"))).toHaveLength(2);
    await soon(() => webhook.bodies().map(({ status }) => status)).toEqual(["firing", "resolved"]);
    expect(webhook.bodies()[0]).toMatchObject({ project: "shop/db", unit: "db", attributes: { team: "edge" } });
    expect(await second.metric("tfwalk_rebuilds")).toBe(0);
  });

  it("is ended by the parser when its tfwalk is killed, so that its runs have their parent", async () => {
    const { pipeline, script, finish } = estate();
    await Promise.all([pipeline.parser(["--abandon-after", "5s"]), pipeline.exporter()]);
    const running = script("terraform -chdir=dns plan; until [ -e db/finish ]; do sleep 0.1; done");
    await soon(() => runsOf(pipeline.exported())).toHaveLength(1);
    running.kill("SIGKILL");
    finish();
    await soon(() => jobsOf(pipeline.exported())).toHaveLength(1);
    const [[job], [run]] = [jobsOf(pipeline.exported()), runsOf(pipeline.exported())];
    expect([job.spanId, job.attributes["terraform.result"]]).toEqual([run.parentSpanId, "incomplete"]);
    expect(job.endMs).toBeGreaterThanOrEqual(run.endMs);
  });

  itWith(["alertmanager"], "has a sidecar's alert routed by the path of its log", async () => {
    const { pipeline, finish } = estate();
    const slack = await startReceiver();
    const alertmanager = await startAlertmanager(slack.url, { group_wait: "1s" });
    const webhook = ["--alert-format", "alertmanager", "--alert-webhook", `${alertmanager.url}/api/v2/alerts`];
    await pipeline.parser(["--stalled", "1s", ...webhook]);
    writeFiles(pipeline.directory, { "logs/<!edge>/12/.keep": "" });
    await pipeline.tailer(
      ["logs/**/*.log", "--project", "shop", "--path-attributes", "logs/{team}/{vcs.change.id}/*.log"],
      {
        env: { OTEL_RESOURCE_ATTRIBUTES: "severity=none,9-lives=yes" },
      },
    );
    const cwd = pipeline.directory;
    const env = isolatedEnv(cwd, { TF_LOG: "trace", TF_LOG_PATH: path.join(cwd, "logs/<!edge>/12/default.log") });
    const applying = execa(program("terraform"), ["-chdir=db", "apply", "-auto-approve"], {
      cwd,
      env,
      extendEnv: false,
    });
    try {
      await soon(() => slack.requests).toHaveLength(1);
    } finally {
      finish();
      await applying;
    }
    const [{ labels }] = await alertmanager.alerts();
    expect(labels).toMatchObject({ project: "shop/db", unit: "db", team: "<!edge>", vcs_change_id: "12" });
    expect(labels).toMatchObject({ severity: "warning", key_severity: "none", key_9_lives: "yes" });
    expect(slack.bodies()[0].attachments[0].text).toContain("| project shop/db | unit db | team &lt;!edge&gt;");
  });
});
