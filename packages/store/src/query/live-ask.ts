// The live view of `--server`, or else of the state directory.

import type { SpanBatch } from "@tfwalk/model";
import type { LiveRun, LiveView } from "@tfwalk/model/live-view";
import pLimit from "p-limit";
import * as z from "zod";
import type { History } from "../history/index.ts";
import { openLocalLive } from "../live/local/viewer.ts";
import type { SourceOptions } from "./ask.ts";
import { pastIn } from "./live-past.ts";
import { type LiveViewOptions, liveViewer } from "./live-view.ts";

/** It is answered from the live view, and not from history. */
export const LIVE = { route: "/api/live", parameters: z.strictObject({}) };
/** Each waits for its parser's next tick, and holds one of the server's threads meanwhile. */
const ASKED_AT_ONCE = 2;

export interface OpenLiveView {
  look(): Promise<LiveView>;
  close(): Promise<void>;
}

const viewAt = async (server: string, state: string | undefined): Promise<LiveView> =>
  (await import("./client.ts")).getJson(server, LIVE.route, {}, state);

/** History is opened only when there is a live run to ask about. */
export function openLiveView({ state, server }: SourceOptions, options: LiveViewOptions): OpenLiveView {
  if (server) return { look: () => viewAt(server, state), close: async () => {} };
  let opening: Promise<History> | undefined;
  async function open(): Promise<History> {
    const { openHistory } = await import("../history/index.ts");
    const history = await openHistory({ state }).catch((error) => {
      opening = undefined;
      throw error;
    });
    await history.importSpool(state, () => {});
    return history;
  }
  const past = pastIn(() => (opening ??= open()));
  return {
    look: liveViewer(openLocalLive(state), past, options),
    close: async () => (await opening?.catch(() => undefined))?.close(),
  };
}

/** Those with alerts first. */
export async function askRunning({ state, server }: SourceOptions): Promise<LiveRun[]> {
  const runs = server ? (await viewAt(server, state)).runs : await openLocalLive(state).runs();
  return runs.filter(({ status }) => status === "running");
}

/** By whole ids. A run of this machine needs no history, unless it has ended meanwhile. */
export async function askLiveSpans(ids: string[], options: SourceOptions): Promise<SpanBatch[]> {
  const { askSpans } = await import("./report.ts");
  const local = options.server ? undefined : openLocalLive(options.state);
  const limit = pLimit(ASKED_AT_ONCE);
  const asked = ids.map((id) => limit(async () => (await local?.spansOf(id)) ?? askSpans([{ id }], options)));
  return (await Promise.all(asked)).flat();
}
