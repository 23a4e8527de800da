import { expect, it } from "vitest";
import { describeWith, program } from "./support/programs.ts";
import { initialisedConfiguration, requiredProviders } from "./support/workspace.ts";
import { tracedIn, wrap } from "./support/wrapping.ts";

describeWith(["terraform", "providers"], "a provider that is killed", () => {
  it("raises the alert though it logs no calls", async () => {
    const cwd = await initialisedConfiguration({
      "main.tf": `${requiredProviders("external")}
data "external" "fatal" { program = ["sh", "-c", "sleep 0.5; kill -9 $PPID"] }`,
    });
    // A script that goes round the shims gets no provider's lines.
    const { stderr } = await wrap(cwd, ["sh", "-c", `${program("terraform")} plan`]);
    expect(tracedIn(cwd).filter(({ type }) => type === "rpc")).toEqual([]);
    expect(stderr).toContain("ALERT provider crash: Provider external crashed: signal: killed");
  });
});
