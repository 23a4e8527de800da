import path from "node:path";
import { describe, expect, it } from "vitest";
import { logsIn, OWN_LOGS } from "./support/log-files.ts";
import { spansOf } from "./support/spans.ts";
import { repositoryRoot, tfwalk } from "./support/workspace.ts";

async function alertsOf(file, ...flags) {
  const { exitCode, stdout, stderr } = await tfwalk(["trace", path.resolve(OWN_LOGS, file), "--out", "-", ...flags]);
  expect(exitCode, stderr).toBe(0);
  return spansOf(stdout).flatMap(({ name, events = [] }) =>
    events.flatMap((event) => (event.name.startsWith("terraform.alert.") ? [`${event.name.slice(16)} ${name}`] : [])),
  );
}

describe("alerts on recorded logs", () => {
  it.each([
    ["hang.terraform-0.11", "10s", "null_resource.stuck"],
    ["hang.terraform-1.15", "aws_kinesis_stream=30s", "aws_kinesis_stream.events"],
    ["hang.terraform-1.15", "9s", "aws_kinesis_stream.events"],
  ])("find what %s was stuck on", async (name, limit, address) => {
    expect(await alertsOf(`${name}.log.gz`, "--stalled", limit, "--slow-provider-init", "1m")).toEqual([
      `stalled ${address}`,
    ]);
  });

  it("wait for a stream whose polls are being answered", async () => {
    expect(await alertsOf("hang.terraform-1.15.log.gz", "--stalled", "30s", "--slow-provider-init", "1m")).toEqual([]);
  });

  const healthy = logsIn(OWN_LOGS).filter(({ name }) => /^(estate|destroy|nested)/.test(name));
  it.each(healthy)("raise nothing on $name", async ({ name }) => {
    expect(await alertsOf(`${name}.gz`)).toEqual([]);
  });

  it("raise slow init for the one alias that is slow", async () => {
    const alerts = await alertsOf(path.join(repositoryRoot, "examples/estate/apply.log.gz"));
    const slow = alerts.filter((alert) => alert.startsWith("slow_provider_init"));
    expect(new Set(slow)).toEqual(new Set(["slow_provider_init init aws.sydney"]));
  });
});
