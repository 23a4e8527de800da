import { chmodSync } from "node:fs";
import path from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { startMuteListener } from "./support/mute-listener.ts";
import { describeWith, program } from "./support/programs.ts";
import { gate } from "./support/slow-providers.ts";
import { initialisedConfiguration, requiredProviders, tfwalk } from "./support/workspace.ts";
import { pathWith, readIn, tracedIn, wrap } from "./support/wrapping.ts";

const reportIn = async (cwd) =>
  JSON.parse((await tfwalk(["report", "trace.jsonl", "--json"], { cwd })).stdout).runs.at(-1);

function pathsOfProcesses(spans) {
  const byId = new Map(spans.map((span) => [span.spanId, span]));
  const pathOf = (span) => (span.type === "vertex" ? [span.name] : [...pathOf(byId.get(span.parentSpanId)), span.name]);
  return spans.filter(({ type }) => type === "process").map((span) => pathOf(span).join(" > "));
}

describeWith(["terraform", "tofu", "providers"], "the processes behind a wrapped run", () => {
  it.each([
    ["terraform", (args) => [program("terraform"), ...args]],
    ["tofu", (args) => ["sh", "-c", `tofu ${args.join(" ")}`]],
  ])("are spans under their work in %s, with no argument", async (tool, commandOf) => {
    const cwd = await initialisedConfiguration(
      {
        "main.tf": `${requiredProviders("external")}
          data "external" "slow" { program = ["./get-token.sh", "4", "hunter2-argument"] }
          data "external" "quick" { program = ["sh", "other.sh"] }
          resource "terraform_data" "build" {
            provisioner "local-exec" { command = "SECRET=hunter2-variable node hold.js; true" }
          }`,
        "get-token.sh": "#!/bin/sh\nsleep $1\necho {}",
        "other.sh": "sleep 2\necho {}",
        "hold.js": "const held = Buffer.alloc(300e6, 1); setTimeout(() => held.length, 2000)",
      },
      { tool },
    );
    chmodSync(path.join(cwd, "get-token.sh"), 0o755);
    const { exitCode, stderr } = await wrap(cwd, commandOf(["apply", "-auto-approve"]), {
      env: { PATH: pathWith(tool) },
    });
    expect(exitCode, stderr).toBe(0);
    expect(pathsOfProcesses(tracedIn(cwd))).toEqual(
      expect.arrayContaining([
        "data.external.slow > ReadDataSource > get-token.sh > sleep",
        "data.external.quick > ReadDataSource > other.sh",
        expect.stringMatching(/^terraform_data\.build > provisioner local-exec > .*hold\.js$/),
      ]),
    );
    expect(readIn(cwd, "trace.jsonl")).not.toMatch(/hunter2/);

    const { findings, usage, durationMs } = await reportIn(cwd);
    expect(findings.find(({ facts }) => facts.name === "get-token.sh")).toMatchObject({
      rule: "child_process",
      facts: { held: { names: ["data.external.slow"] } },
    });
    expect(usage.processes.map(({ name }) => name)).toEqual(
      expect.arrayContaining([tool, "terraform-provider-external", "node"]),
    );
    expect(usage.peakMemoryBytes).toBeGreaterThan(300e6);
    expect(usage.cpuMs).toBeGreaterThan(100);
    expect(usage.cpuMs).toBeLessThanOrEqual((durationMs + 1) * usage.cores);
  });

  it.each([
    [true, "connecting"],
    [false, "unanswered"],
  ])("tell a firewall (%s) from a server that does not answer", async (drops, on) => {
    const { port, close } = await startMuteListener({ drops });
    onTestFinished(close);
    const cwd = await initialisedConfiguration({
      "main.tf": `${requiredProviders("http")}
        data "http" "api" {
          url                = "http://127.0.0.1:${port}/"
          request_timeout_ms = 5000
        }`,
    });
    await wrap(cwd, [program("terraform"), "plan"]);
    const { findings } = await reportIn(cwd);
    expect(findings[0].facts.waitedFor).toMatchObject({ on, address: "127.0.0.1", port });
    expect(findings.some(({ rule }) => rule === "connecting")).toBe(drops);
  });

  it("show live whose script has which connection, and name every script that may be a provisioner's", async () => {
    const [dropping, mute, held] = [
      await startMuteListener({ drops: true }),
      await startMuteListener({ drops: false }),
      gate(),
    ];
    const dial = ({ port }) =>
      `node -e 'net.connect(${port}, "127.0.0.1"); setInterval(() => {}, 1e3)' & ${held.wait}; kill $!`;
    const provisioner = (name, command, more = "") =>
      `resource "terraform_data" "${name}" {\n${more}\nprovisioner "local-exec" { command = "${command}" }\n}`;
    const cwd = await initialisedConfiguration({
      "a.sh": dial(dropping),
      "b.sh": held.wait,
      "late.sh": dial(mute),
      "main.tf": [
        provisioner("a", "sh a.sh"),
        provisioner("b", "sh b.sh"),
        provisioner("pause", "sleep 1"),
        provisioner("late", "sh late.sh", "depends_on = [terraform_data.pause]"),
      ].join("\n"),
    });
    const apply = wrap(cwd, [program("terraform"), "apply", "-auto-approve"]);
    onTestFinished(async () => {
      held.open();
      await apply;
      await Promise.all([dropping.close(), mute.close()]);
    });
    const top = () =>
      expect.poll(async () => (await tfwalk(["top"], { cwd })).stdout.replace(/\s+/g, " "), {
        timeout: 30_000,
        interval: 500,
      });
    await top().toContain(
      `terraform_data.late: waiting for late.sh (connected to 127.0.0.1:${mute.port} with no answer)`,
    );
    // On a busy machine one of the two may begin so much later that each is known.
    await top().toMatch(
      /(and 1 more: waiting for a.sh \(cannot connect to [\d.:]+\) or b.sh|data.a: waiting for a.sh \(cannot)/,
    );
  });

  it("do not leave a run unfinished by outliving their provisioner", async () => {
    const cwd = await initialisedConfiguration({
      "main.tf": `resource "terraform_data" "starts" {
        count = 3
        provisioner "local-exec" { command = "sleep 5 >/dev/null 2>&1 & sleep 2.\${count.index}" }
      }`,
    });
    await wrap(cwd, [program("terraform"), "apply", "-auto-approve"]);
    expect(tracedIn(cwd).filter(({ name }) => name === "sleep").length).toBeGreaterThan(3);
    expect(readIn(cwd, "trace.jsonl")).not.toContain("unfinished");
  });

  it("show how long a script's Terraform lived after its last line", async () => {
    const cwd = await initialisedConfiguration({
      "main.tf": `resource "terraform_data" "kills" {
        provisioner "local-exec" { command = "sleep 5; kill -KILL $PPID" }
      }`,
    });
    await wrap(cwd, ["sh", "-c", `${program("terraform")} apply -auto-approve; true`]);
    const { startMs, endMs } = tracedIn(cwd).find(({ name }) => name === "provisioner local-exec");
    expect(endMs - startMs).toBeGreaterThan(1000);
  });

  it("show that a provider was killed, and not for memory", async () => {
    const cwd = await initialisedConfiguration({
      "main.tf": `${requiredProviders("external")}\ndata "external" "kills" { program = ["sh", "-c", "sleep 2; kill -KILL $PPID"] }`,
    });
    await wrap(cwd, [program("terraform"), "plan"]);
    expect((await reportIn(cwd)).findings[0]).toMatchObject({ rule: "crash", facts: { notForMemory: true } });
  });
});
