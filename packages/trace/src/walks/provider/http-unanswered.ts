// Most families log nothing when a request fails on its way, or is given up. It ends when whatever made it has.
import type { EventOf } from "@tfwalk/log";
import { unansweredIn } from "@tfwalk/log/vocabulary";
import { findNewest } from "../queue.ts";
import type { Assembly } from "../state.ts";
import type { Vertex } from "../vertex/state.ts";
import { closeAttempt, closeUnanswered, type Fate, NO_RESPONSE, sendHttp } from "./http-attempt.ts";
import { usersOf } from "./http-owner.ts";
import type { Attempt } from "./http-state.ts";
import type { Rpc } from "./state.ts";

export const openAttempts = ({ providers }: Assembly): Attempt[] => [...providers.attempts.open.values()].flat();

const providerOf = ({ span }: Attempt): string | undefined => span.attributes["terraform.provider"];

function endUnanswered(assembly: Assembly, http: Attempt, endUs: number, fate: Fate): void {
  // A retry that was announced, and given up during the pause before it, never took place.
  if (http.tentative || (http.announced && endUs < http.span.startUs)) {
    closeAttempt(assembly, http, endUs);
    return;
  }
  // With no provider call to end it, nothing says how long it took, or that it is still in flight.
  if (http.silentEnd && !http.rpc) closeUnanswered(assembly, http, http.span.startUs, "unlogged");
  else if (http.repeatedUs === undefined) closeUnanswered(assembly, http, endUs, fate);
  else closeUnanswered(assembly, http, http.repeatedUs, NO_RESPONSE);
  // The attempt that repeated it has been and gone.
  if (http.repeatedUs !== undefined) assembly.providers.attempts.retryable.delete(http.invocation ?? "");
  sendHttp(assembly, http);
}

function mayBeInFlight(assembly: Assembly, http: Attempt): boolean {
  if (!assembly.run.ended) return false;
  const owner = http.vertex ?? http.rpc?.vertex;
  if (owner) return owner.endedUs === undefined;
  const { walk, run } = assembly;
  // A provider that Terraform has closed waits for nothing.
  const { launched = 0, live = 0 } = walk?.processes.get(providerOf(http) ?? "") ?? {};
  if (launched > 0 && live === 0 && !run.interrupted && run.exceptions.length === 0) return false;
  if (http.rpc || providerOf(http) === undefined || !walk?.vertices.hasEndLines) return true;
  return [...walk.vertices.working].some((vertex) => (vertex.uses?.type ?? providerOf(http)) === providerOf(http));
}

function fateOf(assembly: Assembly, http: Attempt): Fate {
  if (mayBeInFlight(assembly, http)) return "unfinished";
  const failed = http.rpc?.span.error !== undefined || (http.vertex ?? http.rpc?.vertex)?.outcome === "error";
  return failed && !http.silentEnd ? NO_RESPONSE : "unlogged";
}

/** Below trace level only a resource's error says that its request was lost. Left open, it would take another's response. */
export function endRequestNamedIn(assembly: Assembly, { summary, t }: EventOf<"error">): void {
  const named = assembly.walk?.vertices.hasEndLines ? undefined : unansweredIn(summary);
  // Some families have logged the failure themselves.
  if (!named || findNewest(assembly.providers.attempts.failed, ({ span }) => span.error === NO_RESPONSE, 100)) return;
  const [http, another] = openAttempts(assembly).filter(
    ({ span: { attributes } }) =>
      attributes["http.request.method"] === named.method && attributes["server.address"] === named.host,
  );
  if (http && !another && !http.rpc) endUnanswered(assembly, http, t, NO_RESPONSE);
}

/** Ends the requests that are still open: those of one provider call, or with none given, all. */
export function endRequestsOf(assembly: Assembly, rpc: Rpc | undefined, timeUs: number): void {
  if (assembly.providers.attempts.openCount === 0 || (rpc && !rpc.lastCall)) return;
  for (const http of openAttempts(assembly)) {
    if (!rpc || http.rpc === rpc) endUnanswered(assembly, http, timeUs, fateOf(assembly, http));
  }
}

/**
 * Ends the requests of a vertex that is about to be sent, and those of its provider that no vertex still at work can
 * have made. Left open, they would also take the responses of later requests that pair by order.
 */
export function endRequestsOfVertex(assembly: Assembly, vertex: Vertex): void {
  const { endedUs, uses } = vertex;
  const calls = vertex.kind === "resource" || vertex.kind === "provider";
  if (assembly.providers.attempts.openCount === 0 || endedUs === undefined || !calls) return;
  const { items = [], head = 0 } = assembly.walk?.vertices.settling ?? {};
  const mayHaveMade = (madeUs: number) => (other: Vertex) =>
    other !== vertex && other.uses?.type === uses?.type && (other.admittedUs ?? Number.POSITIVE_INFINITY) <= madeUs;
  for (const http of openAttempts(assembly)) {
    const madeUs = http.firstTryUs ?? http.span.startUs;
    if (http.rpc || madeUs > endedUs) continue;
    const isLeftOver = (): boolean =>
      uses !== undefined &&
      // Below trace level most of the vertices at work have no line.
      assembly.walk?.vertices.hasEndLines === true &&
      providerOf(http) === uses.type &&
      ![...usersOf(assembly, uses.type), ...items.slice(head)].some(mayHaveMade(madeUs));
    if (vertex.outcome === "error" && providerOf(http) === uses?.type) http.mayBeOver = true;
    if (http.vertex ? http.vertex !== vertex : !isLeftOver()) continue;
    endUnanswered(assembly, http, endedUs, vertex.outcome === "error" ? NO_RESPONSE : "unlogged");
  }
}
