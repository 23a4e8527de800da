import { thresholdsOf } from "@tfwalk/export/alerts/options";
import { pushesMetrics } from "@tfwalk/export/metrics";
import { DEFAULT_THRESHOLDS } from "@tfwalk/trace/alerts/thresholds";
import { Command } from "commander";
import { afterEach, expect, it, vi } from "vitest";
import { scratchDirectory, writeFiles } from "../../../test/support/workspace.ts";
import { addNoticeFlags, addThresholdFlags } from "../src/flags/alerts.ts";
import { addTeamWebhooksFlag } from "../src/flags/team-webhooks.ts";

afterEach(() => vi.unstubAllEnvs());

function parse(...args) {
  const command = addNoticeFlags(addThresholdFlags(new Command()))
    .exitOverride()
    .configureOutput({ writeErr: () => {} })
    .action(() => {});
  return command.parse(args, { from: "user" }).opts();
}

it("has the watch's defaults", () => {
  expect(thresholdsOf(parse())).toEqual(DEFAULT_THRESHOLDS);
});

it("takes thresholds by provider, in a list or by repeating the flag", () => {
  const options = parse("--slow-provider-init", "20s, aws=1m", "--slow-provider-init", "google-beta=45s");
  expect(thresholdsOf(options)).toMatchObject({
    slowInitMs: 20_000,
    slowInitMsByProvider: { aws: 60_000, "google-beta": 45_000 },
  });
});

it("takes a stall's threshold by type, from the flag or its variable", () => {
  const expected = { stalledMs: 120_000, stalledMsByType: { aws_db_instance: 2_400_000 } };
  expect(thresholdsOf(parse("--stalled", "2m,aws_db_instance=40m"))).toMatchObject(expected);
  vi.stubEnv("TFWALK_STALLED", "aws_db_instance=40m");
  expect(thresholdsOf(parse())).toMatchObject({ ...expected, stalledMs: 300_000 });
});

it("reads variables, where an empty webhook is none", () => {
  vi.stubEnv("TFWALK_SLOW_PROVIDER_INIT", "aws=30s").stubEnv("TFWALK_THROTTLED", "10%");
  vi.stubEnv("TFWALK_ALERT_WEBHOOK", "");
  expect(thresholdsOf(parse())).toMatchObject({
    slowInitMs: 15_000,
    slowInitMsByProvider: { aws: 30_000 },
    throttledShare: 0.1,
  });
});

it.each([
  ["--slow-provider-init", "15"],
  ["--slow-provider-init", "aws="],
  ["--slow-provider-init", "aws.far=5s"],
  ["--throttled", "0.25"],
  ["--throttled", "120%"],
  ["--stalled", "0s"],
  ["--stalled", "aws_db_instance.main=40m"],
])("refuses %s %s", (...args) => {
  expect(() => parse(...args)).toThrow(/is invalid\. Expected/);
});

it("refuses a malformed webhook without quoting it", () => {
  expect(() => parse("--alert-webhook", "hooks.example/canary")).toThrow(
    /^error: --alert-webhook must be an http:\/\/ or https:\/\/ URL$/,
  );
});

it.each([
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: "http://collector.example" }, false],
  [{ OTEL_EXPORTER_OTLP_METRICS_ENDPOINT: "http://collector.example" }, true],
  [{ OTEL_EXPORTER_OTLP_METRICS_ENDPOINT: "http://collector.example", OTEL_METRICS_EXPORTER: "none" }, false],
  [{ OTEL_METRICS_EXPORTER: "console, otlp" }, true],
])("with %j, pushes metrics: %s", (env, expected) => {
  expect(pushesMetrics({}, env)).toBe(expected);
});

function parseTeams(value) {
  const command = addTeamWebhooksFlag(new Command())
    .exitOverride()
    .configureOutput({ writeErr: () => {} })
    .action(() => {});
  return command.parse(["--team-webhooks", value], { from: "user" }).opts().teamWebhooks;
}
const TEAM = { projects: ["pay/*"], url: "https://hooks.example/hunter2" };

it("takes the teams' webhooks from a file", () => {
  const directory = scratchDirectory();
  writeFiles(directory, { "teams.json": JSON.stringify({ pay: { ...TEAM, format: "slack" } }) });
  expect(parseTeams(`${directory}/teams.json`)).toEqual([{ team: "pay", ...TEAM, format: "slack" }]);
});

it.each([
  [TEAM.url, "cannot read the file"],
  [`{"pay": ${TEAM.url}}`, "expected JSON"],
  [{ [TEAM.url]: TEAM }, "the name of team 1"],
  [{ pay: TEAM.url }, "pay: projects must"],
  [{ pay: { ...TEAM, projects: ["*/db"] } }, "pay: projects must"],
  [{ pay: { ...TEAM, url: "hooks.example/hunter2" } }, "pay: url must"],
  [{ pay: { ...TEAM, format: "xml" } }, "pay: format must"],
  [{ pay: { ...TEAM, project: "pay" } }, "pay: only projects"],
])("says what is wrong with the teams' webhooks %j, and quotes no URL", (given, problem) => {
  const parsing = () => parseTeams(typeof given === "string" ? given : JSON.stringify(given));
  expect(parsing).toThrow(problem);
  expect(parsing).not.toThrow("hunter2");
});
