import { readFileSync } from "node:fs";
import type { TeamWebhook } from "@tfwalk/export/alerts/options";
import { isProjectPattern } from "@tfwalk/model/grant";
import type { WebhookFormat } from "@tfwalk/present/notices";
import type { Command } from "commander";
import { flag } from "./flag.ts";

const MAX_BYTES = 64 * 1024;
const FORMATS: unknown[] = ["json", "slack", "alertmanager"] satisfies WebhookFormat[];
const EXAMPLE = '{"payments": {"projects": ["payments/*"], "url": "https://…"}}';

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function teamOf([team, entry]: [string, unknown], index: number): TeamWebhook {
  if (!/^\w[\w.-]{0,63}$/.test(team))
    throw new Error(`the name of team ${index + 1} must be letters, digits, _, . or -`);
  const { projects, url, format, ...others } = isObject(entry) ? entry : {};
  const fault = (text: string) => new Error(`${team}: ${text}`);
  if (Object.keys(others).length > 0) throw fault("only projects, url and format are known");
  const isPattern = (each: unknown) => typeof each === "string" && isProjectPattern(each);
  if (!Array.isArray(projects) || projects.length === 0 || !projects.every(isPattern)) {
    throw fault('projects must be a list of names, with a * only at the end, such as ["payments/*"]');
  }
  if (typeof url !== "string" || !/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw fault("url must be an http:// or https:// URL");
  }
  if (format !== undefined && !FORMATS.includes(format)) throw fault(`format must be one of ${FORMATS.join(", ")}`);
  return { team, projects, url, format: format as WebhookFormat | undefined };
}

/** No error quotes the text or the file's name, either of which may be a webhook's URL. */
function teamsIn(given: string): TeamWebhook[] {
  let [text, teams]: [string, unknown] = [given, undefined];
  try {
    if (!given.trimStart().startsWith("{")) text = readFileSync(given, "utf8");
  } catch (error) {
    throw new Error(`cannot read the file (${(error as NodeJS.ErrnoException).code})`);
  }
  if (Buffer.byteLength(text) > MAX_BYTES) throw new Error(`it may have at most ${MAX_BYTES / 1024} KiB`);
  try {
    teams = JSON.parse(text);
  } catch {}
  if (!isObject(teams)) throw new Error(`expected JSON such as ${EXAMPLE}`);
  return Object.entries(teams).map(teamOf);
}

export function addTeamWebhooksFlag(command: Command): Command {
  return command
    .addOption(
      flag(
        "--team-webhooks <file>",
        "a JSON file that gives each team its own webhook; the variable may hold the JSON itself",
      ),
    )
    .hook("preAction", () => {
      const given: string | undefined = command.getOptionValue("teamWebhooks");
      try {
        command.setOptionValue("teamWebhooks", given ? teamsIn(given) : undefined);
      } catch (error) {
        command.error(`error: --team-webhooks: ${(error as Error).message}`);
      }
    });
}
