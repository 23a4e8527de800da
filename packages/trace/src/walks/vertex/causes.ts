// Core logs only the summary of a vertex's error. The provider's own line for it may name the cause.

import type { EventOf } from "@tfwalk/log";
import type { Walk } from "../graph/state.ts";
import { LIMITS } from "../limits.ts";

export function noteCause({ vertices }: Walk, { summary, cause = "" }: EventOf<"rpc_error">): void {
  vertices.causes ??= new Map();
  const known = vertices.causes.get(summary);
  if (known !== undefined || vertices.causes.size < LIMITS.causes)
    vertices.causes.set(summary, (known ?? cause) === cause ? cause : "");
}

export function joinCause(summary: string, cause = ""): string {
  const news = cause.split(", ").filter((part) => part && !summary.includes(part.replace(/^status /, "")));
  return news.length > 0 ? `${summary.replace(/[.:]$/, "")}: ${news.join(", ")}` : summary;
}

export const withCause = ({ vertices }: Walk, summary: string): string =>
  joinCause(summary, vertices.causes?.get(summary));
