// A notice is saved with the checkpoint that remembers its alert, and deleted once the webhook has it. So whoever owns
// the partition next delivers what this parser did not.
import type { KeptNotice, Notifier } from "@tfwalk/export/alerts";
import type { Log } from "@tfwalk/host";
import { fieldsOf } from "@tfwalk/model/shape";
import { idOf as noticeId } from "@tfwalk/present/notices";
import { noticeShape } from "@tfwalk/trace/alerts/stored";
import * as z from "zod";
import type { CheckpointStore } from "./checkpoint-store.ts";
import { jsonOf } from "./field-text.ts";
import type { RunOutput } from "./partition.ts";

type Fields = Map<string, string>;

const FIELD_PREFIX = "notice:";

interface StoredNotice extends KeptNotice {
  /** The offset after its batch, and its place in that. */
  order: [number, number];
}

const storedNotice = fieldsOf<StoredNotice>({
  order: z.tuple([z.number(), z.number()]),
  raisedAtMs: z.number(),
  writtenAtMs: z.number(),
  notice: noticeShape,
});

/** The fields to save for the notices of a batch. */
export function noticeFields(outputs: RunOutput[], next: bigint): Fields {
  const raised = outputs.flatMap(({ notices, writtenAtMs }) => notices.map((notice) => ({ writtenAtMs, notice })));
  return new Map(
    raised.map((one, index) => {
      const stored: StoredNotice = { order: [Number(next), index], raisedAtMs: Date.now(), ...one };
      return [FIELD_PREFIX + noticeId(one.notice), JSON.stringify(stored)];
    }),
  );
}

interface Box {
  waiting: Fields;
  /** Fields that are done with, and may still be in Redis. */
  done: Set<string>;
  withdrawn: AbortController;
}

export class NoticeOutbox {
  readonly #boxes = new Map<number, Box>();
  readonly #notifier: Notifier;
  readonly #store: Pick<CheckpointStore, "erase">;
  readonly #log: Log;

  constructor(notifier: Notifier, store: Pick<CheckpointStore, "erase">, log: Log) {
    this.#notifier = notifier;
    this.#store = store;
    this.#log = log;
  }

  /** Leaves the notices of any other partition to its new owner. */
  assign(partitions: number[]): void {
    for (const [index, { withdrawn }] of this.#boxes) {
      if (partitions.includes(index)) continue;
      withdrawn.abort();
      this.#boxes.delete(index);
    }
    for (const index of partitions.filter((index) => !this.#boxes.has(index))) {
      this.#boxes.set(index, { waiting: new Map(), done: new Set(), withdrawn: new AbortController() });
    }
  }

  /** What a checkpoint that starts afresh has to carry over. */
  waitingIn(index: number): Fields {
    return this.#boxes.get(index)?.waiting ?? new Map();
  }

  /** Sends the notices among these fields of a checkpoint, but for those that are already on their way. */
  send(index: number, fields: Fields): void {
    const box = this.#boxes.get(index);
    if (!box) return;
    const fresh: (StoredNotice & { field: string; text: string })[] = [];
    for (const [field, text] of fields) {
      if (!field.startsWith(FIELD_PREFIX) || box.waiting.has(field) || box.done.has(field)) continue;
      const stored = jsonOf(text);
      // As it was written, not as the check gives it back: a repeat must have its fields in the same order.
      if (storedNotice.safeParse(stored).success) {
        fresh.push({ ...(stored as StoredNotice), field, text });
      } else {
        this.#log.error(`A notice in the checkpoint of partition ${index} is damaged, and is not sent.`);
        box.done.add(field);
      }
    }
    for (const kept of fresh.sort(({ order: a }, { order: b }) => a[0] - b[0] || a[1] - b[1])) {
      box.waiting.set(kept.field, kept.text);
      void this.#notifier.notifyKept(kept, box.withdrawn.signal).then((done) => {
        if (!done) return;
        box.waiting.delete(kept.field);
        box.done.add(kept.field);
        return this.#erase(index, box);
      });
    }
  }

  /** Deletes what Redis was away for. */
  async tidy(): Promise<void> {
    await Promise.all([...this.#boxes].map(([index, box]) => this.#erase(index, box)));
  }

  /** All at once, so that no firing notice is left behind, to be repeated without its resolution. */
  async #erase(index: number, { done }: Box): Promise<void> {
    const fields = [...done];
    if (fields.length === 0) return;
    try {
      await this.#store.erase(index, fields);
      for (const field of fields) done.delete(field);
    } catch {
      // The store has reported the outage.
    }
  }
}
