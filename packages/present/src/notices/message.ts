import type { LockHolder } from "@tfwalk/model";
import type { Notice } from "@tfwalk/trace/alerts";

export type WebhookFormat = "json" | "slack" | "alertmanager";

/** A notice on its way out. */
export interface Message {
  notice: Notice;
  traceUrl?: string;
  /** The run on the page of `serve`. */
  pageUrl?: string;
  /** Of the lock that the run waits for. The summary names it too. */
  holder?: LockHolder;
}

const MAX_TEXT_LENGTH = 1000;
const ALREADY_SHOWN = ["terraform.project", "terraform.workspace", "host.name"];

/** One line of bounded length, with nothing in it that a terminal or a chat client would obey. */
export function plain(text: string): string {
  const characters = [
    ...text.slice(0, 2 * MAX_TEXT_LENGTH + 1).replace(/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, " "),
  ];
  return characters.length > MAX_TEXT_LENGTH
    ? `${characters.slice(0, MAX_TEXT_LENGTH).join("")}…`
    : characters.join("");
}

export function headlineOf({ status, outcome, kind, summary }: Notice): string {
  return plain(
    `${status === "firing" ? "ALERT" : (outcome ?? status).toUpperCase()} ${kind.replaceAll("_", " ")}: ${summary}`,
  );
}

export function whereOf({ place }: Notice): string {
  const { project, unit, workspace, host, ciJob: job } = place;
  const parts = Object.entries({ project, unit, workspace, host, job }).filter(([, value]) => value);
  const own = Object.entries(place.attributes ?? {}).filter(([name]) => !ALREADY_SHOWN.includes(name));
  return plain([...parts.map((pair) => pair.join(" ")), ...own.map((pair) => pair.join("="))].join(", "));
}

export function lineOf({ notice, traceUrl, pageUrl }: Message): string {
  const trace = plain(`trace ${traceUrl ?? notice.traceId}`);
  return [headlineOf(notice), whereOf(notice), pageUrl && plain(`run ${pageUrl}`), trace].filter(Boolean).join(" | ");
}

/** An address on the page of `serve`, such as that of `runs/ID`. */
export const pageLink = (page: string | undefined, view: string): string | undefined =>
  page && `${page.replace(/\/*(#.*)?$/, "")}/#/${view}`;

export const isoTime = (us: number): string => new Date(us / 1000).toISOString();

/** Equal for a repeat of a notice, and for nothing else. */
export const idOf = ({ alertId, status }: Notice): string => `${alertId}:${status}`;
