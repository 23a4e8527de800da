import { expect, it } from "vitest";
import { describeWith, program } from "./support/programs.ts";
import { initialisedConfiguration, requiredProviders, tfwalk, writeFiles } from "./support/workspace.ts";

const sleeper = (name, ms, more = "") => `resource "time_sleep" "${name}" {\ncreate_duration = "${ms}ms"\n${more}\n}\n`;

describeWith(["terraform", "tofu", "providers"], "tfwalk estimate", () => {
  it.each(["terraform", "tofu"])("times what a plan of %s changes, in its order", async (tool) => {
    const files = (round, more = "") => ({
      "main.tf": `${requiredProviders("time")}
        ${sleeper("db", 2000, `triggers = { round = ${round} }`)}
        locals { id = time_sleep.db.id }
        ${sleeper("app", 1000, "triggers = { db = local.id }")}
        ${sleeper("same", 3000)}${more}`,
    });
    const cwd = await initialisedConfiguration(files(1), { tool });
    const run = (...args) => tfwalk(["run", "--", program(tool), ...args], { cwd, reject: true });
    const estimate = (...flags) => tfwalk(["estimate", ...flags], { cwd });
    expect((await estimate()).stderr).toMatch(/no plan of \S+ is stored yet/);
    await run("apply", "-auto-approve");
    await run("plan");
    expect(JSON.parse((await estimate("--json")).stdout)).toMatchObject({ changes: 0, unknown: [], criticalPath: [] });

    writeFiles(cwd, files(2, 'resource "terraform_data" "new" {}'));
    await run("plan");
    const { changes, unknown, criticalPath, estimateMs } = JSON.parse((await estimate("--json")).stdout);
    expect([changes, unknown]).toEqual([3, ["terraform_data.new", "time_sleep.app", "time_sleep.db"]]);
    expect(criticalPath.map(({ name, action, basis }) => [name, action, basis])).toEqual([
      ["time_sleep.app", "delete", undefined],
      ["time_sleep.db", "delete", undefined],
      ["time_sleep.db", "create", "resource"],
      ["time_sleep.app", "create", "resource"],
    ]);
    expect(estimateMs).toBeGreaterThan(3000);
    expect((await estimate()).stdout).toMatch(/^At least \S+ to apply 3 changes/);
    expect((await estimate("--markdown")).stdout).toContain("`time_sleep.db`");
  });
});
