// The live view of `--server`, or else of the state directory.
import { type History, openHistory } from "@tfwalk/history";
import { openLocalLive } from "@tfwalk/live/local";
import type { LiveView } from "@tfwalk/live/types";
import type { SourceOptions } from "./ask.ts";
import { getJson } from "./client.ts";
import { pastIn } from "./live-past.ts";
import { type LiveViewOptions, liveViewer } from "./live-view.ts";
import { takeInSavedTraces } from "./local-history.ts";

export interface OpenLiveView {
  look(): Promise<LiveView>;
  close(): Promise<void>;
}

/** History is opened only when there is a live run to ask about. */
export function openLiveView({ state, server }: SourceOptions, options: LiveViewOptions): OpenLiveView {
  if (server) return { look: () => getJson<LiveView>(server, "/api/live"), close: async () => {} };
  let opening: Promise<History> | undefined;
  async function open(): Promise<History> {
    const history = await openHistory({ state }).catch((error) => {
      opening = undefined;
      throw error;
    });
    await takeInSavedTraces(history, state, () => {});
    return history;
  }
  const past = pastIn(() => (opening ??= open()));
  return {
    look: liveViewer(openLocalLive(state), past, options),
    close: async () => (await opening?.catch(() => undefined))?.close(),
  };
}
