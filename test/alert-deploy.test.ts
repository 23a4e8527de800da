import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { expect, it, onTestFinished, vi } from "vitest";
import { parse } from "yaml";
import { openNotifier } from "../packages/export/src/alerts/notifier.ts";
import { alertmanagerBody } from "../packages/present/src/notices/alertmanager.ts";
import { notice } from "../packages/trace/test/alerts/scene.ts";
import { startAlertmanager } from "./support/monitoring.ts";
import { describeWith, program } from "./support/programs.ts";
import { startReceiver } from "./support/receiver.ts";
import { repositoryRoot } from "./support/workspace.ts";

const cwd = path.join(repositoryRoot, "deploy");
const filesIn = (folder) => readdirSync(path.join(cwd, folder)).map((file) => path.join(folder, file));
const read = (file) => readFileSync(path.join(cwd, file), "utf8");

describeWith(["promtool", "amtool"], "the monitoring files", () => {
  it("pass promtool and amtool", async () => {
    // Not kubernetes.yml: Debian builds Prometheus without that discovery.
    await execa(program("promtool"), ["check", "config", "prometheus/prometheus.yml"], { cwd });
    await execa(program("promtool"), ["test", "rules", ...filesIn("prometheus/tests")], { cwd });
    await execa(program("amtool"), ["check-config", "alertmanager/alertmanager.yml"], { cwd });
  });

  it("have a test, advice and a mention in the docs for each rule", () => {
    const rules = filesIn("prometheus/rules").flatMap((file) =>
      parse(read(file)).groups.flatMap((group) => group.rules),
    );
    const tests = filesIn("prometheus/tests").map(read).join();
    for (const { alert, annotations } of rules) {
      expect(annotations, alert).toMatchObject({ summary: expect.any(String), description: expect.any(String) });
      expect(tests).toContain(`alertname: ${alert}\n`);
      expect(read("../docs/reference/alerts.md")).toContain(`\`${alert}\``);
    }
  });

  it("lead from a provider to a Tempo search, through data sources that are provisioned", () => {
    const { uid, panels } = JSON.parse(read("grafana/dashboards/tfwalk.json"));
    const sources = parse(read("grafana/provisioning/datasources/tfwalk.yaml")).datasources;
    for (const { datasource } of panels.filter((panel) => panel.targets)) {
      expect(sources).toContainEqual(expect.objectContaining(datasource));
    }
    const { url } = panels.flatMap((panel) => panel.fieldConfig?.defaults.links ?? [])[0];
    expect(url).toContain(`/d/${uid}?var-provider=`);
    expect(panels.find((panel) => panel.type === "table")).toMatchObject({
      datasource: { type: "tempo" },
      targets: [{ query: expect.stringContaining("{provider") }],
    });
  });
});

describeWith(["alertmanager"], "notices posted straight to Alertmanager", () => {
  const firing = notice({ summary: 'Stuck on a.b["<!channel>"]', place: { workspace: "<!here>" } });
  const resolved = { ...firing, status: "resolved", summary: "It finished" };
  const quick = { group_wait: "2s", group_interval: "1s" };
  const patiently = { timeout: 60_000, interval: 200 };

  it.each([
    [undefined, "[RESOLVED]"],
    ["failed", "[FAILED]"],
  ])("reach Slack as text, and with the outcome %s end as %s", async (outcome, title) => {
    const slack = await startReceiver();
    const alertmanager = await startAlertmanager(slack.url, quick);
    const post = (body) =>
      fetch(`${alertmanager.url}/api/v2/alerts`, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify(body),
      });
    const longAgo = Date.now() - 600_000;
    await post(alertmanagerBody({ notice: firing, traceUrl: "https://traces.example/1" }, longAgo));
    await vi.waitFor(() => expect(slack.requests).toHaveLength(1), patiently);
    await post(alertmanagerBody({ notice: { ...resolved, outcome } }, Date.now(), longAgo));
    await vi.waitFor(() => expect(slack.requests).toHaveLength(2), patiently);

    const [first, second] = slack.bodies().map((body) => body.attachments[0]);
    expect(first).toMatchObject({
      title: "[FIRING] TerraformStalled",
      title_link: "https://traces.example/1",
      text: 'Stuck on a.b["&lt;!channel&gt;"] | workspace &lt;!here&gt;\n',
    });
    expect(second.title).toBe(`${title} TerraformStalled`);
    expect(JSON.stringify(slack.bodies())).not.toContain("<");
  });

  it("are there again after it restarts, with the same start, until they resolve", async () => {
    const alertmanager = await startAlertmanager((await startReceiver()).url, quick);
    const webhook = {
      projects: ["*"],
      url: `${alertmanager.url}/api/v2/alerts`,
      format: "alertmanager",
      remindMs: 200,
    };
    const notifier = openNotifier({ writeLine: () => {}, webhooks: [webhook] });
    onTestFinished(() => notifier.close(0));
    const starts = async () => (await alertmanager.alerts()).map(({ labels, startsAt }) => [labels.alert_id, startsAt]);
    notifier.notify([{ ...firing, alertId: "over" }, firing, { ...resolved, alertId: "over" }], Date.now());
    notifier.notify([{ ...firing, alertId: "old" }], 0);
    await expect.poll(() => notifier.counts.delivered, patiently).toBe(3);
    const before = (await starts()).filter(([id]) => id === firing.alertId);
    expect(before).toHaveLength(1);

    await alertmanager.kill();
    await alertmanager.start();
    await expect.poll(starts, patiently).toEqual(before);
  });

  it("are heard even when they resolve within group_wait, and then end within a minute", async () => {
    const slack = await startReceiver();
    const alertmanager = await startAlertmanager(slack.url, quick);
    const webhook = { projects: ["*"], url: `${alertmanager.url}/api/v2/alerts`, format: "alertmanager" };
    const notifier = openNotifier({ writeLine: () => {}, webhooks: [webhook] });
    onTestFinished(() => notifier.close(0));
    const firedMs = Date.now();
    notifier.notify([firing, resolved], firedMs);
    await vi.waitFor(() => expect(slack.requests).toHaveLength(1), patiently);

    expect(slack.requests[0].atMs - firedMs).toBeGreaterThanOrEqual(2000);
    expect(slack.bodies()[0].attachments[0].title).toBe("[FIRING] TerraformStalled");
    const [alert, ...others] = await alertmanager.alerts();
    expect(others).toEqual([]);
    expect(Date.parse(alert.endsAt) - Date.now()).toBeLessThan(60_000);
  });
});
