// The page's addresses. Notices link to some of them, so they do not change.
import { type SeriesKey, seriesKeyOf } from "@tfwalk/model/stored-run";
import { hrefOf, type Move, onAddress, type Parameters, readAddress, writeAddress } from "../report/index.ts";
import { takeTokenFromLink } from "./api.ts";
import { shared } from "./shared.ts";

export const runHref = (id: string, parameters?: Parameters): string =>
  hrefOf(`/runs/${encodeURIComponent(id)}`, parameters);

export const seriesHref = (key: SeriesKey, since?: string): string => hrefOf("/series", { ...seriesKeyOf(key), since });

takeTokenFromLink();
export const address = shared(readAddress());

/** An entry of the history that has a state has been seen before, and the browser scrolls to where it was left. */
const markSeen = () => history.replaceState(true, "");

markSeen();
onAddress(() => {
  takeTokenFromLink(hrefOf(address.get().path || "/", address.get().parameters));
  const isOtherView = readAddress().path !== address.get().path;
  if (isOtherView) document.getElementById("view")?.focus({ preventScroll: true });
  if (!history.state) scrollTo(0, 0);
  markSeen();
  address.set(readAddress());
});

/** Changes some parameters of the present view. */
export function amendAddress(changes: Parameters, move: Move = "jump"): void {
  const { path, parameters } = address.get();
  address.set({ path, parameters: { ...parameters, ...changes } });
  writeAddress(hrefOf(path, address.get().parameters), move);
}
