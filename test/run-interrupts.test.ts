import { expect, it } from "vitest";
import { describeWith, program } from "./support/programs.ts";
import { runsOf } from "./support/spans.ts";
import { initialisedConfiguration, requiredProviders } from "./support/workspace.ts";
import {
  configuration,
  fileAppears,
  HELD_APPLY,
  onTerminal,
  pathWith,
  readIn,
  shows,
  tracedIn,
  wrap,
} from "./support/wrapping.ts";

const resultsIn = (cwd) => runsOf(tracedIn(cwd)).map((run) => run.attributes["terraform.result"]);

function expectCleanStop(cwd, output) {
  expect(output.match(/Interrupt received/g)).toHaveLength(1);
  expect(output).not.toContain("Two interrupts");
  expect(readIn(cwd, "terraform.tfstate")).toContain('"first"');
  expect(resultsIn(cwd)).toEqual(["cancellation"]);
}

for (const tool of ["terraform", "tofu"]) {
  describeWith([tool, "script"], `an interrupted ${tool}`, () => {
    const apply = () => [program(tool), "apply", "-auto-approve"];

    it.each([
      ["SIGINT", "the wrapper", 1],
      ["SIGTERM", "the group", -1],
    ])("stops cleanly on %s to %s", async (signal, _, sign) => {
      const cwd = configuration(HELD_APPLY);
      const wrapper = wrap(cwd, apply(), { detached: true, all: true });
      await fileAppears(cwd, "started");
      process.kill(sign * wrapper.pid, signal);
      const { exitCode, all } = await wrapper;
      expect(exitCode).toBe(1);
      expectCleanStop(cwd, all);
    });

    it("stops cleanly on Ctrl-C", async () => {
      const cwd = configuration(HELD_APPLY);
      const session = onTerminal(cwd, ["run", "--out", "trace.jsonl", "--", ...apply()]);
      await fileAppears(cwd, "started");
      session.stdin.write("\x03");
      expectCleanStop(cwd, (await session).stdout);
    });
  });
}

describeWith(["terraform"], "an interrupted script", () => {
  it("leaves a whole trace of the Terraform that outlives it", async () => {
    const cwd = configuration(HELD_APPLY);
    const options = { env: { PATH: pathWith("terraform") }, detached: true, all: true };
    const wrapper = wrap(cwd, ["sh", "-c", "terraform apply -auto-approve; echo after"], options);
    await fileAppears(cwd, "started");
    process.kill(-wrapper.pid, "SIGTERM");
    const { signal, all } = await wrapper;
    expect(signal).toBe("SIGTERM");
    expectCleanStop(cwd, all);
    expect(runsOf(tracedIn(cwd))[0].attributes["process.exit.code"]).toBe(1);
  });
});

describeWith(["terraform-0.13", "providers"], "Terraform 0.13, whose first process ignores SIGINT,", () => {
  it("is interrupted by one that is sent to the wrapper", async () => {
    const files = {
      "main.tf": `${requiredProviders("time")}
        resource "time_sleep" "first" { create_duration = "1ms" }
        resource "time_sleep" "held" {
          create_duration = "30s"
          depends_on      = [time_sleep.first]
        }`,
    };
    const cwd = await initialisedConfiguration(files, { tool: "terraform-0.13" });
    const wrapper = wrap(cwd, [program("terraform-0.13"), "apply", "-auto-approve"], { all: true });
    await shows(wrapper.stdout, "time_sleep.held: Creating");
    process.kill(wrapper.pid, "SIGINT");
    expectCleanStop(cwd, (await wrapper).all);
  });
});

describeWith(["terraform"], "a Terraform that is killed", () => {
  it("leaves a trace with its unfinished work", async () => {
    const cwd = configuration(HELD_APPLY.replace(/touch started.*done/, "sleep 0.3; kill -KILL $PPID"));
    const { signal } = await wrap(cwd, [program("terraform"), "apply", "-auto-approve"]);
    expect(signal).toBe("SIGKILL");
    expect(runsOf(tracedIn(cwd))[0].status.code).toBe(2);
    const unfinished = tracedIn(cwd).filter((span) => span.attributes["terraform.outcome"] === "unfinished");
    expect(unfinished.map((span) => span.attributes["terraform.address"])).toContain("terraform_data.held");
  });
});
