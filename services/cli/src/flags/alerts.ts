import type { SlowInit, Stalled } from "@tfwalk/export/alerts/options";
import type { WebhookFormat } from "@tfwalk/present/notices";
import { DEFAULT_THRESHOLDS } from "@tfwalk/trace/alerts/thresholds";
import { type Command, InvalidArgumentError, type Option } from "commander";
import { alertFlag, duration, flag } from "./flag.ts";

type Times = [ms: number, byName: Record<string, number> | undefined];

/** `20s`, `aws=30s` or `20s,aws=30s`. A repeated flag adds to the one before. */
function times(text: string, [ms, byName]: Times, expected: string): Times {
  for (const part of text.split(",")) {
    const [, name, time = ""] = /^(?:([a-z0-9][\w-]*)=)?([^=]*)$/i.exec(part.trim()) ?? [];
    if (!time) throw new InvalidArgumentError(`Expected ${expected}.`);
    if (name) byName = { ...byName, [name.toLowerCase()]: duration(time) };
    else ms = duration(time);
  }
  return [ms, byName];
}

function slowInit(text: string, before: SlowInit): SlowInit {
  const expected = "20s, aws=30s or 20s,aws=30s, with a provider's type and no alias";
  const [slowInitMs, slowInitMsByProvider = {}] = times(
    text,
    [before.slowInitMs, before.slowInitMsByProvider],
    expected,
  );
  return { slowInitMs, slowInitMsByProvider };
}

function stalled(text: string, before: Stalled): Stalled {
  const expected = "5m, aws_db_instance=40m or 5m,aws_db_instance=40m, with a resource's type and no name";
  const [stalledMs, stalledMsByType] = times(text, [before.stalledMs, before.stalledMsByType], expected);
  return { stalledMs, stalledMsByType };
}

function share(text: string): number {
  const percent = /^\d+(\.\d+)?%$/.test(text) ? Number.parseFloat(text) : 0;
  if (percent <= 0 || percent > 100) throw new InvalidArgumentError("Expected a share up to 100%, such as 25%.");
  return percent / 100;
}

export function addThresholdFlags(command: Command): Command {
  const { slowInitMs, slowInitMsByProvider, stalledMs, throttledShare, throttledMinMs } = DEFAULT_THRESHOLDS;
  return command
    .addOption(
      alertFlag(
        "--slow-provider-init <durations>",
        "alert when a provider takes this long to start; 20s,aws=30s gives one provider its own limit",
      )
        .argParser(slowInit)
        .default({ slowInitMs, slowInitMsByProvider }, `${slowInitMs / 1000}s`),
    )
    .addOption(
      alertFlag(
        "--stalled <durations>",
        "the least time before slow work or a wait for the state lock raises an alert; 5m,aws_db_instance=40m gives one type a fixed limit",
      )
        .argParser(stalled)
        .default({ stalledMs }, `${stalledMs / 60_000}m`),
    )
    .addOption(
      alertFlag("--throttled <share>", "alert when API retries take this share of a run")
        .argParser(share)
        .default(throttledShare, `${throttledShare * 100}%`),
    )
    .addOption(
      alertFlag("--throttled-min <duration>", "do not alert until API retries have taken this long")
        .argParser(duration)
        .default(throttledMinMs, `${throttledMinMs / 1000}s`),
    );
}

/** Checked after parsing, because commander quotes a value that a parser refuses, and this one is a secret. */
function addSecretUrlFlag(command: Command, option: Option): Command {
  return command.addOption(option).hook("preAction", () => {
    const url: string | undefined = command.getOptionValue(option.attributeName());
    // CI systems hand an unset secret over as an empty variable.
    if (!url || (URL.canParse(url) && /^https?:$/.test(new URL(url).protocol))) return;
    command.error(`error: ${option.long} must be an http:// or https:// URL`);
  });
}

function pageUrl(text: string): string {
  if (URL.canParse(text) && /^https?:\/\/[^@?]+$/.test(text)) return text;
  throw new InvalidArgumentError("Expected an address such as https://tfwalk.example.com, with no login or query.");
}

export function addNoticeFlags(command: Command): Command {
  command.addOption(
    alertFlag("--page-url <url>", "the address of tfwalk serve, so that each alert can link to its run").argParser(
      pageUrl,
    ),
  );
  return addSecretUrlFlag(
    command,
    alertFlag("--alert-webhook <url>", "post each alert to this URL when it fires and when it resolves"),
  ).addOption(
    alertFlag("--alert-format <format>", "the format that the webhook expects")
      .choices(["json", "slack", "alertmanager"] satisfies WebhookFormat[])
      .default("json"),
  );
}

export function addMetricsPushFlag(command: Command): Command {
  return addSecretUrlFlag(
    command,
    flag("--otlp-metrics <url>", "push metrics to this OTLP endpoint, such as http://HOST:4318/v1/metrics"),
  );
}
