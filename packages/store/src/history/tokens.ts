// The tokens of teams. Retention leaves them alone.
import { createHash, randomBytes } from "node:crypto";
import { type Grant, overlaps } from "@tfwalk/model/grant";
import * as z from "zod";
import type { Db, Store } from "./database/store.ts";
import { fromJson } from "./database/text.ts";

/** Each replica of serve keeps them all in memory. */
const MAX_TOKENS = 2000;
/** Has the format's version, and lets a scanner find a token that has leaked. */
const PREFIX = "tfwalk1_";
const SECRET_BYTES = 24;

/** A token is random and long, so a slow hash would add nothing. */
export const hashOfToken = (token: string): string => createHash("sha256").update(token).digest("hex");

export interface StoredToken {
  hash: string;
  grant: Grant;
  createdAtMs: number;
}

export interface NewToken {
  /** Its projects are meant to overlap another sending token's. */
  shared?: boolean;
  /** It joins the tokens of its name, to replace them. */
  rotate?: boolean;
}

const ALLOWS = z.object({
  projects: z.array(z.string()),
  read: z.boolean(),
  send: z.boolean(),
  attributes: z.record(z.string(), z.string()),
});

/** By name, and then oldest first. One that is damaged opens nothing. */
export async function listTokens({ db }: { db: Db }): Promise<StoredToken[]> {
  const rows = await db.selectFrom("tokens").selectAll().orderBy("name").orderBy("created_ms").execute();
  return rows.flatMap(({ hash, name, allows, created_ms }) => {
    const { data } = ALLOWS.safeParse(fromJson(allows));
    return data ? [{ hash, grant: { name, ...data }, createdAtMs: created_ms }] : [];
  });
}

function refuseOverlap({ name, projects }: Grant, stored: StoredToken[]): void {
  // What the tokens of this name share already was agreed to when they were made.
  const agreed = stored.flatMap(({ grant }) => (grant.name === name && grant.send ? grant.projects : []));
  const fresh = projects.filter((pattern) => !agreed.includes(pattern));
  const others = stored.flatMap(({ grant }) => (grant.send && grant.name !== name ? grant : []));
  const met = others.flatMap((other) => {
    const theirs = other.projects.filter((pattern) => fresh.some((own) => overlaps(own, pattern)));
    return theirs.length > 0 ? `${other.name} (${theirs.join(", ")})` : [];
  });
  if (met.length === 0) return;
  // All are named, since --shared agrees to all.
  throw new Error(
    `the projects overlap those that are sent by ${[...new Set(met)].join(", ")}, so their runs would be mixed. Name other projects, or give --shared if that is meant`,
  );
}

/** The token itself, which is kept nowhere. */
export function createToken(store: Store, grant: Grant, { shared, rotate }: NewToken = {}): Promise<string> {
  const { name, ...allows } = grant;
  const token = PREFIX + randomBytes(SECRET_BYTES).toString("hex");
  return store.write(async (db) => {
    // Two that are made at once must see each other.
    await store.lockSchema(db);
    const stored = await listTokens({ db });
    const latest = stored.findLast((each) => each.grant.name === name);
    if (latest && !rotate) throw new Error(`there is already a token named ${name}. To replace it, give --rotate`);
    if (!latest && rotate) throw new Error(`there is no token named ${name} to rotate`);
    if (stored.length >= MAX_TOKENS) throw new Error(`there are ${MAX_TOKENS} tokens already. Revoke some`);
    if (grant.send && !shared) refuseOverlap(grant, stored);
    // It is the newest of its name, whatever this machine's clock says.
    const created_ms = Math.max(Date.now(), (latest?.createdAtMs ?? 0) + 1);
    await db
      .insertInto("tokens")
      .values({ hash: hashOfToken(token), name, allows: JSON.stringify(allows), created_ms })
      .execute();
    return token;
  });
}

/** Every token of the name, or with `older` all but the newest. Says how many. */
export const revokeTokens = (store: Store, name: string, { older = false } = {}): Promise<number> =>
  store.write(async (db) => {
    const named = db.selectFrom("tokens").select("hash").where("name", "=", name);
    const hashes = (await named.orderBy("created_ms", "desc").execute()).map(({ hash }) => hash);
    if (hashes.length === 0) throw new Error(`there is no token named ${name}`);
    const revoked = hashes.slice(older ? 1 : 0);
    if (revoked.length > 0) await db.deleteFrom("tokens").where("hash", "in", revoked).execute();
    return revoked.length;
  });
