import type { SentOn } from "@tfwalk/export/local-destination";
import { type Dependency, OutageError, RefusedError } from "@tfwalk/host";
import type { KeyedRecord } from "./outbox.ts";

/** Records that will never be taken. */
export interface Refusal {
  kind: "too_large" | "refused";
  records: number;
  /** A sentence for the user, which names the run. */
  message: string;
}

/** What carries records to a fleet. Each call is one attempt, and tells `health` how it went. */
export interface Transport {
  /** The other end, as a sentence would begin with it. */
  readonly name: string;
  readonly health: Dependency;
  /** The least time from one send to the next, unless records are waited for or have piled up. */
  readonly paceMs?: number;
  /** What the other end makes of the events and sends on, as far as it has said. */
  readonly sendsOn: SentOn;
  probe(): Promise<void>;
  /** Gives how many records, from the first, are now either safe or refused for good. */
  send(records: KeyedRecord[], onRefused: (refusal: Refusal) => void): Promise<number>;
  /** Returns at once. Calls under way fail. */
  close(): void;
}

/** The other end works, and wants nothing for a while. */
export class BusyError extends OutageError {
  readonly untilMs: number;

  constructor(message: string, waitMs: number) {
    super(message);
    this.untilMs = Date.now() + waitMs;
  }
}

/** The token is unknown or revoked. Records wait for no other, so they are dropped if this lasts. */
export class TokenRefusedError extends RefusedError {}

/** The token only reads. That is no fault, and does not change. */
export class OnlyReadsError extends Error {}
