// Decides which of a token's records are passed on, from what has been looked up. It does no I/O.
import { covers, type Grant } from "@tfwalk/model/grant";
import { type Owner, type OwnerChange, storable } from "@tfwalk/store/history";
import { type EventsRecord, encodeAdmitted } from "@tfwalk/stream";
import type { RefusedRequest } from "./body.ts";
import { coversPlace, grantedContext, type Place, placeOf } from "./granted-context.ts";
import { inOwnGroups } from "./groups.ts";
import type { KnownIds } from "./known-ids.ts";
import { LIMITS } from "./limits.ts";
import { type RefusedLine, TOO_LARGE } from "./read-record.ts";
import type { AdmittedRecord } from "./sink.ts";

/** A record that is in neither list repeats what history has. */
export interface Admitted {
  records: AdmittedRecord[];
  refused: RefusedLine[];
  /** To be noted once the records are safe. */
  progress: Owner[];
}

const ANOTHER_SENDER = "A run or job with this id has come from another sender.";
const NO_START = "The start of this run never reached the server, so the rest is of no use.";
const GAP = "Earlier events of this run never reached the server, so the rest is of no use.";
const AFTER_END = "The server has this run already, with an earlier end.";
const OPEN_RUNS = `A token may have ${LIMITS.openRuns} runs open at once.`;

/** Heartbeats alone are noted no more often than this. */
const NOTED_EVERY_MS = 60_000;

const placeOfOwner = ({ project, adds_unit }: Owner): Place => ({ project, addsUnit: adds_unit === 1 });
const kindOf = ({ job }: EventsRecord): Owner["kind"] => (job ? "job" : "run");
const buildOf = ({ build }: EventsRecord): string => storable(build);
const hasEnd = ({ job, events }: EventsRecord): boolean => Boolean(job?.end) || events.at(-1)?.kind === "end";

/** Another build may number a run's events otherwise. */
const eventsBefore = (record: EventsRecord, owner: Owner): number =>
  owner.build === buildOf(record) ? owner.events : record.first;

function advanced(owner: Owner, record: EventsRecord, nowMs: number): Owner {
  const [before, after] = [eventsBefore(record, owner), record.first + record.events.length];
  // A parser skips an event whose number it has seen, even an end.
  const ends = hasEnd(record) && (record.job !== undefined || after > before);
  const state = ends || owner.state === "ended" ? "ended" : "open";
  return { ...owner, state, build: buildOf(record), events: Math.max(before, after), heard_ms: nowMs };
}

export class Admission {
  /** They must be made before any of the records is passed on. */
  readonly changes = new Map<string, OwnerChange>();
  readonly #grant: Grant;
  readonly #known: KnownIds;
  readonly #nowMs: number;
  #openRuns: number;

  constructor(grant: Grant, known: KnownIds, nowMs: number) {
    this.#grant = grant;
    this.#known = known;
    this.#nowMs = nowMs;
    this.#openRuns = known.openRuns;
  }

  /** One request's records. Each request is judged as if the others might never be passed on. */
  admit(records: EventsRecord[]): Admitted | RefusedRequest {
    const ending = new Set(records.filter(hasEnd).map(({ runId }) => runId));
    if (this.#mustWait(records, ending)) return { status: 429, message: OPEN_RUNS };
    const admitted: Admitted = { records: [], refused: [], progress: [] };
    const progress = new Map<string, Owner>();
    const firstReasons = new Map<string, string>();
    for (const record of records) {
      const { runId } = record;
      const owner = progress.get(runId) ?? this.#ownerFor(record, ending.has(runId));
      if (!owner) continue;
      const outcome = typeof owner === "string" ? owner : this.#pass(record, owner);
      if (typeof outcome === "string") {
        // What follows a refused record is refused because of it.
        if (!firstReasons.has(runId)) firstReasons.set(runId, outcome);
        admitted.refused.push({ runId, reason: firstReasons.get(runId) as string });
      } else if (outcome) {
        admitted.records.push(outcome);
        progress.set(runId, advanced(owner as Owner, record, this.#nowMs));
      }
    }
    admitted.progress = [...progress.values()].filter((now) => {
      const { state, events, build, heard_ms } = this.#ownerOf(now.id) as Owner;
      return (
        now.state !== state || now.events !== events || now.build !== build || now.heard_ms - heard_ms > NOTED_EVERY_MS
      );
    });
    return admitted;
  }

  #ownerOf(id: string): Owner | undefined {
    return this.changes.get(id)?.owner ?? this.#known.owners.get(id);
  }

  #own(owner: Owner): Owner {
    this.changes.set(owner.id, { owner, before: this.#known.owners.get(owner.id) });
    return owner;
  }

  #ownAnew(id: string, { project, addsUnit }: Place, rest: Pick<Owner, "kind" | "state" | "build">): Owner {
    const [token, heard_ms] = [this.#grant.name, this.#nowMs];
    return this.#own({ id, token, project, adds_unit: Number(addsUnit), events: 0, heard_ms, ...rest });
  }

  /** A sender has one request under way, so to make one wait that carries on an open run would keep that run open. */
  #mustWait(records: EventsRecord[], ending: Set<string>): boolean {
    if (this.#openRuns < LIMITS.openRuns) return false;
    const isNew = ({ runId }: EventsRecord) => (this.#ownerOf(runId)?.kind ?? "group") === "group";
    const opens = (record: EventsRecord) => isNew(record) && record.first === 0 && !ending.has(record.runId);
    return records.some(opens) && !records.some(({ runId }) => this.#ownerOf(runId)?.state === "open");
  }

  #coversAll(projects: string[] = []): boolean {
    return projects.every((project) => covers(this.#grant.projects, project));
  }

  /** The token as the owner of the record's run, or why it is not. Nothing if the record need not be passed on. */
  #ownerFor(record: EventsRecord, ends: boolean): Owner | string | undefined {
    const grant = this.#grant;
    const { runId, context, job, events } = record;
    const [owner, inUse] = [this.#ownerOf(runId), this.#known.inUse.get(runId)];
    const place = context && placeOf(context, job !== undefined, grant);
    if (typeof place === "string") return place;
    const isOwn = owner?.token === grant.name;
    if ((inUse?.run || !isOwn) && !this.#coversAll(inUse?.projects)) return ANOTHER_SENDER;

    const repeats = (project: string): boolean =>
      !place || project === place.project || (place.addsUnit && project.startsWith(`${place.project}/`));
    if (owner && owner.kind !== "group") {
      const isCovered = coversPlace(grant, placeOfOwner(owner));
      if (isOwn) return isCovered || (owner.kind === "job" && !owner.project) ? owner : ANOTHER_SENDER;
      if (isCovered && this.#known.revoked.has(owner.token)) return this.#own({ ...owner, token: grant.name });
      if (isCovered && owner.state === "ended" && repeats(owner.project)) return undefined;
    }
    if (inUse?.run === "whole") return inUse.projects.every(repeats) ? undefined : ANOTHER_SENDER;
    if (inUse?.run || (owner && !isOwn)) return ANOTHER_SENDER;
    if (!place) return NO_START;
    if (!job && events.length === 0) return undefined;
    if (!ends && this.#openRuns >= LIMITS.openRunsAtMost) return OPEN_RUNS;
    if (!ends) this.#openRuns++;
    return this.#ownAnew(runId, place, { kind: kindOf(record), state: ends ? "" : "open", build: buildOf(record) });
  }

  /** The record as it is passed on, or why it is not. Nothing if it need not be. */
  #pass(record: EventsRecord, owner: Owner): AdmittedRecord | string | undefined {
    const { runId, first, events } = record;
    if (kindOf(record) !== owner.kind) return "A run and a job cannot have one id.";
    const before = eventsBefore(record, owner);
    if (owner.state === "ended" && this.#known.inUse.get(runId)?.run === "whole")
      return owner.build === buildOf(record) && first + events.length > before ? AFTER_END : undefined;
    // A parser would close the run for good, where now the missing events may yet come.
    if (first > before) return before === 0 ? NO_START : GAP;

    // The place is the one that the run was first given, whatever a later record says.
    const place = placeOfOwner(owner);
    const granted = record.context && grantedContext(record.context, place, this.#grant);
    const context = granted && inOwnGroups(runId, granted, this.#grant.name, (id) => this.#join(id, place));
    const value = encodeAdmitted({ ...record, context });
    return Buffer.byteLength(value) > LIMITS.recordBytes ? TOO_LARGE : { key: runId, value };
  }

  /** A trace or a job is open to every token that covers the project of whoever began it. */
  #join(id: string, { project }: Place): boolean {
    const owner = this.#ownerOf(id);
    if (owner) return owner.token === this.#grant.name || this.#coversAll([owner.project]);
    const { projects = [], run } = this.#known.inUse.get(id) ?? {};
    if (!this.#coversAll(projects) || (run && projects.length === 0)) return false;
    // An id that a run has is not taken from it.
    if (!run) this.#ownAnew(id, { project, addsUnit: false }, { kind: "group", state: "", build: "" });
    return true;
  }
}
