// An outbox for a server is of use only to the token that it was made for, and that may never be seen again.
import { readdirSync } from "node:fs";
import path from "node:path";
import { DAY_MS } from "@tfwalk/model";
import { Outbox } from "./outbox.ts";

/** No topic's name has this sign. */
export const SERVER_OUTBOX = "server@";
export const KEPT_DAYS = 7;

async function expire(outbox: Outbox): Promise<number> {
  const dropped = await outbox.drop(Date.now() - KEPT_DAYS * DAY_MS);
  outbox.removeIfEmpty();
  return dropped;
}

/** Drops what has waited too long for any server, except in the outbox that is in use. Gives the number of records. */
export async function expireOutboxes(parent: string, inUse?: string): Promise<number> {
  let dropped = 0;
  try {
    for (const name of readdirSync(parent)) {
      const directory = path.join(parent, name);
      if (name.startsWith(SERVER_OUTBOX) && directory !== inUse) dropped += await expire(new Outbox(directory));
    }
  } catch {
    // There is none, or another process has just removed it.
  }
  return dropped;
}
