import { existsSync, readdirSync } from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { spansOf } from "./support/spans.ts";
import { repositoryRoot, tfwalk } from "./support/workspace.ts";

const corpus = path.join(repositoryRoot, "../shared/corpus");

async function alertsOf(file, ...flags) {
  const { exitCode, stdout, stderr } = await tfwalk(["trace", path.join(corpus, file), "--out", "-", ...flags]);
  expect(exitCode, stderr).toBe(0);
  return spansOf(stdout).flatMap(({ name, events = [] }) =>
    events.flatMap((event) => (event.name.startsWith("terraform.alert.") ? [`${event.name.slice(16)} ${name}`] : [])),
  );
}

describe.skipIf(!existsSync(corpus))("alerts on the corpus beside this checkout", () => {
  it("finds what a real hang was stuck on", async () => {
    const alerts = await alertsOf("field/triton-hang.terraform-0.9.4.log.gz", "--stalled", "60s");
    expect(alerts).toEqual(["stalled triton_machine.master"]);
  });

  it.each(["chain", "json", "lifecycle", "modules", "queue"])("raises nothing on the %s logs", async (name) => {
    const logs = readdirSync(path.join(corpus, "recorded")).filter(
      (file) => file.startsWith(`${name}.`) && file.endsWith(".gz"),
    );
    expect(logs.length).toBeGreaterThan(0);
    for (const log of logs) expect(await alertsOf(`recorded/${log}`), log).toEqual([]);
  });

  it("raises slow init for the one alias that is slow", async () => {
    const alerts = await alertsOf("recorded/aws.terraform-1.15.5.log.gz");
    expect(new Set(alerts)).toEqual(new Set(["slow_provider_init init aws.far"]));
  });
});
