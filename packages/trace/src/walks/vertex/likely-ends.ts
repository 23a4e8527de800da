// When changes with no end line ended. The evidence is each one's last call, the saves of the state, which name nobody,
// and the exit of its provider. Where that cannot tell two apart, both say so.

import { providerGoneUs } from "../graph/processes.ts";
import type { Walk } from "../graph/state.ts";
import { LIMITS } from "../limits.ts";
import type { Assembly } from "../state.ts";
import { endWithoutLine } from "./end.ts";
import { lastCallUs, noteSureEnd } from "./no-end-line.ts";
import type { Vertex, Vertices } from "./state.ts";

/** Why they are known to be over. */
type Occasion = "walk_over" | "dependant_started" | "second_half" | "other";

/** Swapping two ends that are this close would mislead nobody. */
const SAME_END_US = 250_000;
const SAME_COARSE_END_US = 1_250_000;
const SAME_LENGTH_SHARE = 0.05;

interface Guess {
  vertex: Vertex;
  /** It cannot have ended later. */
  latestUs: number;
  endUs: number;
  /** The end is this one's, and could be no other's. */
  own: boolean;
}

/** Gives the change the first or last save that could be its, which is surely its own if no other could. */
function claimSave({ saves }: Vertices, guess: Guess, which: "first" | "last"): { any: boolean; only: boolean } {
  const fits = (us: number): boolean => us >= guess.vertex.enteredUs && us <= guess.latestUs;
  const [first, last] = [saves.findIndex(fits), saves.findLastIndex(fits)];
  if (first >= 0) guess.endUs = saves.splice(which === "first" ? first : last, 1)[0] ?? guess.endUs;
  return { any: first >= 0, only: first >= 0 && first === last };
}

/** A late start ends the one change that was open before it, which is then no rival for a later end. */
function keepSureEnds(guesses: Guess[]): void {
  const inOrder = guesses.toSorted((a, b) => a.vertex.enteredUs - b.vertex.enteredUs);
  for (const [at, guess] of inOrder.entries()) {
    if (guess.endUs >= guess.latestUs || guess.endUs >= (inOrder[at + 1]?.vertex.enteredUs ?? 0)) return;
    guess.own = true;
  }
}

/** What a known end accounts for: the exit of a provider, or the start of its last change. */
type Explained = "exit" | "last_start" | undefined;

/**
 * A provider's exit ends the last of its changes, unless another change is known to have ended then. So does one that
 * the last had waited for, if that took no time itself. The exit then tells nothing of the others.
 */
function explainedBy({ clock, run }: Assembly, walk: Walk, last: Guess): Explained {
  const { vertex, latestUs } = last;
  const isNear = (a: number, b: number) => Math.abs(a - b) < (clock.coarse ? SAME_COARSE_END_US : SAME_END_US);
  const ends = walk.vertices.sureEnds ?? [];
  if (isNear(vertex.enteredUs, latestUs))
    return ends.some(({ us }) => isNear(us, vertex.enteredUs)) ? "last_start" : undefined;
  const hasExit = providerGoneUs(walk, vertex, true) !== undefined;
  const holdsExit = (provider?: string) => !provider || provider === vertex.uses?.type || !hasExit;
  // An upload of the state can come between the last change and the exit.
  const savedUs = run.level === "info" ? undefined : walk.vertices.saves.findLast((us) => us <= latestUs);
  const isLast = (us: number) => isNear(us, latestUs) || (savedUs !== undefined && isNear(us, savedUs));
  return ends.some(({ us, provider }) => isLast(us) && holdsExit(provider)) ? "exit" : undefined;
}

/** A provider exits, and a dependant starts, as soon as the last of its changes is saved. */
function endLast({ run }: Assembly, walk: Walk, last: Guess, isAlone: boolean): void {
  const { saves } = walk.vertices;
  // At info level the saves are late starts, and the last change is followed by none, or by what waited for it.
  last.own = (run.level !== "info" && claimSave(walk.vertices, last, "last").only) || isAlone;
  if (!last.own) return;
  noteSureEnd(walk, last.vertex, last.endUs);
  const followed = saves.findIndex((us) => us > last.vertex.enteredUs && Math.abs(us - last.endUs) < SAME_END_US);
  if (run.level === "info" && followed >= 0) saves.splice(followed, 1);
}

function guessEnds(assembly: Assembly, walk: Walk, vertices: Vertex[], overUs: number, occasion: Occasion): Guess[] {
  const guesses = vertices.map((vertex): Guess => {
    const goneUs = providerGoneUs(walk, vertex, occasion === "walk_over") ?? overUs;
    const latestUs = Math.min(overUs, goneUs);
    const callUs = lastCallUs(walk, vertex);
    const ownSave = callUs === undefined ? -1 : walk.vertices.saves.findIndex((us) => us >= callUs);
    if (ownSave >= 0) walk.vertices.saves.splice(ownSave, 1);
    if (callUs !== undefined) noteSureEnd(walk, vertex, callUs);
    return {
      vertex,
      latestUs,
      endUs: Math.min(latestUs, callUs ?? latestUs),
      own: vertex.lastActivityUs !== undefined,
    };
  });
  const silent = guesses.filter(({ vertex }) => lastCallUs(walk, vertex) === undefined);
  // The soonest choose first.
  const byLatest = new Map<number, Guess[]>();
  for (const guess of silent.toSorted((a, b) => a.latestUs - b.latestUs))
    byLatest.set(guess.latestUs, [...(byLatest.get(guess.latestUs) ?? []), guess]);
  const others: { guess: Guess; explained: Explained }[] = [];
  for (const [latestUs, group] of byLatest) {
    const last = latestUs < overUs || occasion !== "other" ? group.at(-1) : undefined;
    const explained = last && occasion === "walk_over" ? explainedBy(assembly, walk, last) : undefined;
    if (last && explained !== "exit") {
      group.pop();
      // The start of a replacement's second half may as well have waited for any other change.
      endLast(assembly, walk, last, group.length === 0 && occasion !== "second_half");
    }
    for (const guess of group) others.push({ guess, explained });
  }
  const lastStartUs = vertices.reduce((us, { enteredUs }) => Math.max(us, enteredUs), 0);
  const queuedUntilUs = Math.min(lastStartUs, walk.vertices.lastFullUs);
  for (const { guess, explained } of others) {
    if (claimSave(walk.vertices, guess, "first").any || !explained) continue;
    // All that is known of it is that it held its slot while others waited for one.
    guess.endUs = Math.min(guess.latestUs, Math.max(guess.vertex.enteredUs, queuedUntilUs));
  }
  if (assembly.run.level === "info") keepSureEnds(silent);
  return guesses;
}

/** The changes that this one's end may really belong to. `open` are those that have not been given an end yet. */
function rivalsOf(guess: Guess, guesses: Guess[], open: Vertex[], occasion: Occasion): string[] {
  const { vertex, endUs } = guess;
  if (guess.own || endUs - vertex.enteredUs < SAME_END_US) return [];
  const isLatest = guess.latestUs - endUs < SAME_END_US;
  // If the end is that of one which had only just begun, this one ended at about the same time.
  const leastUs = Math.max(SAME_END_US, (endUs - vertex.enteredUs) * SAME_LENGTH_SHARE);
  const wasAtWork = ({ enteredUs }: Vertex) => endUs - enteredUs >= leastUs;
  const rivals: string[] = [];
  for (const other of guesses) {
    if (rivals.length >= LIMITS.oneOf) break;
    const couldEndThen = wasAtWork(other.vertex) && endUs <= other.latestUs;
    if (other !== guess && !other.own && couldEndThen && (!isLatest || other.latestUs === guess.latestUs))
      rivals.push(other.vertex.address);
  }
  if (!isLatest || occasion === "second_half") rivals.push(...open.filter(wasAtWork).map(({ address }) => address));
  return rivals;
}

/** These were all over by `overUs`, though no line said so. Oldest first. */
export function endTogether(
  assembly: Assembly,
  walk: Walk,
  vertices: Vertex[],
  overUs: number,
  occasion: Occasion,
): void {
  const changes = vertices.filter((vertex) => vertex.startInferred && vertex.endedUs === undefined);
  const guesses = guessEnds(assembly, walk, changes, overUs, occasion);
  const ending = new Set(changes);
  const open =
    changes.length === 0
      ? []
      : [...walk.vertices.working].filter(
          (vertex) => vertex.startInferred && vertex.lastActivityUs === undefined && !ending.has(vertex),
        );
  for (const guess of guesses) {
    const { vertex } = guess;
    const addresses = [...new Set([vertex.address, ...rivalsOf(guess, guesses, open, occasion)])].slice(
      0,
      LIMITS.oneOf,
    );
    if (addresses.length > 1 && vertex.kind === "resource")
      vertex.span.attributes["terraform.one_of"] = addresses.sort();
  }
  const ends = new Map(guesses.map(({ vertex, endUs }) => [vertex, endUs]));
  for (const vertex of vertices) endWithoutLine(assembly, walk, vertex, ends.get(vertex) ?? overUs);
}
