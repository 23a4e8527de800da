// Who hears of a project: --alert-webhook hears of all, and a team's webhook of its own.
import { covers, EVERY_PROJECT } from "@tfwalk/model/grant";
import type { WebhookFormat } from "@tfwalk/present/notices";
import type { NoticeOptions } from "./options.ts";

export interface Audience {
  /** None for `--alert-webhook`. Unlike the URL, it may be logged and stored. */
  team?: string;
  projects: string[];
  url: string;
  format: WebhookFormat;
}

export const audiencesOf = ({ alertWebhook, alertFormat = "json", teamWebhooks = [] }: NoticeOptions): Audience[] => [
  ...(alertWebhook ? [{ projects: [EVERY_PROJECT], url: alertWebhook, format: alertFormat }] : []),
  ...teamWebhooks.map((team) => ({ ...team, format: team.format ?? alertFormat })),
];

/** A URL that is given twice hears once. */
export const hearing = <Each extends Audience>(audiences: Each[], project: string | undefined): Each[] =>
  audiences
    .filter(({ projects }) => covers(projects, project))
    .filter(({ url }, index, all) => all.findIndex((other) => other.url === url) === index);
