// The intake's work in its workers.
import { OutageError } from "@tfwalk/host";
import type { Grant } from "@tfwalk/model/grant";
import { Admission, type Admitted } from "./admission.ts";
import { type Body, linesOf, type RefusedRequest } from "./body.ts";
import { type Lookups, lookUp } from "./known-ids.ts";
import { readRecord } from "./read-record.ts";

export interface Verdicts {
  requests: (Admitted | RefusedRequest)[];
  newRuns: number;
}

/** Another replica may give an id an owner between the lookup and the change. */
const ATTEMPTS = 5;

function readBody(body: Body, nowMs: number) {
  const lines = linesOf(body);
  if ("status" in lines) return lines;
  const read = lines.map((line) => readRecord(line, nowMs));
  return { records: read.filter((one) => "type" in one), unread: read.filter((one) => "reason" in one) };
}

/** Requests of one token, which share their statements. */
export async function admitRequests(lookups: Lookups, grant: Grant, bodies: Body[]): Promise<Verdicts> {
  const nowMs = Date.now();
  const read = bodies.map((body) => readBody(body, nowMs));
  const records = read.flatMap((request) => ("records" in request ? request.records : []));
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const admission = new Admission(grant, await lookUp(lookups, grant.name, records), nowMs);
    const requests = read.map((request) => {
      if ("status" in request) return request;
      const verdict = admission.admit(request.records);
      return "status" in verdict ? verdict : { ...verdict, refused: [...request.unread, ...verdict.refused] };
    });
    const changes = [...admission.changes.values()];
    if (changes.length === 0 || (await lookups.history.owners.change(changes)))
      return { requests, newRuns: changes.filter(({ owner }) => owner.kind !== "group").length };
  }
  throw new OutageError("The owners of runs kept changing.");
}
