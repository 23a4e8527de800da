// Real providers, recorded against a stand-in: test/fixtures/providers.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { readRestarting } from "../../../test/support/restarts.ts";
import { attribute, faultsOf, ms, ofType, parentOf, read, runOf, trace } from "../../../test/support/traces.ts";

const recorded = (name) =>
  gunzipSync(readFileSync(new URL(`../../../test/fixtures/providers/${name}.log.gz`, import.meta.url))).toString();

const outcomeOf = ({ attributes, error }) =>
  [
    attributes["http.request.method"],
    attributes["http.response.status_code"] ?? error,
    attributes["http.request.resend_count"] && `retry ${attributes["http.request.resend_count"]}`,
  ]
    .filter(Boolean)
    .join(" ");

describe.each(["trace", "debug", "json"])("at TF_LOG=%s", (level) => {
  const callsOf = (provider) => ofType(trace(recorded(`${provider}-${level}`)), "http");

  it("shows azurerm's retries among five resources at once, and no retry that was given up before it began", () => {
    const calls = callsOf("azurerm");
    expect(calls.map(outcomeOf).sort()).toEqual([
      ...["GET 200", "GET 200", "GET 404", "GET 404", "GET 404", "GET 404", "GET no response"],
      ...["PUT 200", "PUT 200 retry 2", "PUT 403", "PUT 429", "PUT 429", "PUT 429 retry 1"],
    ]);
    expect(calls.flatMap((call) => attribute(call, "backoff_ms") ?? [])).toEqual([1000, 1000]);
    // The stand-in took 700 ms over each of one resource's three requests, and 50 ms over the rest.
    expect(calls.filter((call) => ms(call) > 600)).toHaveLength(3);
  });

  it("pairs azuread's answers, which come in another order than their requests", () => {
    const calls = callsOf("azuread");
    expect(calls.map(outcomeOf).sort()).toEqual([
      "GET 200",
      "GET 200 retry 2",
      "GET 403",
      "GET 429",
      "GET 429 retry 1",
      "GET no response",
    ]);
    expect(calls.filter((call) => ms(call) > 600).map(outcomeOf)).toEqual(["GET 200"]);
  });

  it("takes GitHub's sleep for either limit as throttling, and a plain 403 as none", () => {
    const spans = trace(recorded(`github-${level}`));
    const calls = ofType(spans, "http");
    const limited = ["GET throttled", "GET 200 retry 1"];
    expect(calls.map(outcomeOf)).toEqual(["GET 200", ...limited, ...limited, "GET 403", "GET 200"]);
    expect(calls.filter((call) => attribute(call, "throttled")).map((call) => parentOf(spans, call).name)).toEqual(
      level === "debug"
        ? ["walk plan", "walk plan"]
        : ["data.github_rest_api.primary", "data.github_rest_api.secondary"],
    );
  });

  it("reads a response that came in three pieces", () => {
    const spans = trace(recorded(`aws-${level}`));
    expect(ofType(spans, "http").map((call) => `${call.name} ${outcomeOf(call)}`)).toEqual([
      "SSM.GetParametersByPath POST 200",
    ]);
    expect(attribute(runOf(spans), "result")).toBe("success");
  });

  it("pairs Vault's answers by the id that heads them, and names no secret", () => {
    const calls = callsOf("vault").filter(({ name }) => name === "GET /secret/*");
    expect(calls.map(outcomeOf).sort()).toEqual(["GET 200", "GET 200", "GET 200 retry 1", "GET 503"]);
    expect(calls.filter((call) => ms(call) > 600).map(outcomeOf)).toEqual(["GET 200"]);
    expect(callsOf("vault").filter((call) => attribute(call, "inferred"))).toEqual([]);
  });

  it("names Datadog's calls for their paths", () => {
    const names = new Set(callsOf("datadog").map(({ name }) => name));
    expect([...names]).toEqual(["GET /validate", "POST /monitor", "GET /monitor/*"]);
  });

  it("gives each of eight resources that ask Kubernetes for one URL its own retry, after the 2 s that it was told", () => {
    const retries = callsOf("kubernetes").filter((call) => call.attributes["http.request.resend_count"]);
    expect(retries.map(outcomeOf)).toEqual(Array(8).fill("GET 200 retry 1"));
    expect(retries.map((call) => Math.round(attribute(call, "backoff_ms") / 1000))).toEqual(Array(8).fill(2));
  });

  it.each(["azurerm", "azuread", "github", "aws", "vault", "datadog", "kubernetes"])(
    "leaves nothing of %s open, and keeps its secrets",
    (provider) => {
      const log = recorded(`${provider}-${level}`);
      const spans = trace(log);
      expect(faultsOf(spans)).toEqual([]);
      expect(spans.filter((span) => attribute(span, "outcome") === "unfinished")).toEqual([]);
      // An error's summary quotes what it likes, so it is withheld.
      const { events, snapshots } = readRestarting(log, { strict: true }, 7);
      expect(events).toEqual(read(log, { strict: true }).flatMap((batch) => batch.events));
      expect(JSON.stringify([events, snapshots])).not.toContain("canary");
    },
  );
});
