import { randomUUID } from "node:crypto";
import { isIP } from "node:net";
import { type Dependency, messageOf, OutageError, RefusedError } from "@tfwalk/service";
import { Redis } from "ioredis";
import type { Changes } from "./checkpoint.ts";

// KEYS: the partition's hash. ARGV: a fresh owner token. Gives the whole hash.
const CLAIM = `
redis.call('HSET', KEYS[1], 'owner', ARGV[1])
return redis.call('HGETALL', KEYS[1])`;

// KEYS: the partition's hash. ARGV: the owner token, the offset that this owner last saw stored, 1 to start afresh,
// then pairs of a field and its value, which is empty to delete it. Gives 1, or 0 if the save is refused.
// The offset check notices a failover that lost writes. Lua does not roll back, so it checks first and writes last.
const SAVE = `
local stored = redis.call('HMGET', KEYS[1], 'owner', 'next')
if stored[1] ~= ARGV[1] or (stored[2] or '') ~= ARGV[2] then return 0 end
if ARGV[3] == '1' then redis.call('DEL', KEYS[1]) end
redis.call('HSET', KEYS[1], 'owner', ARGV[1])
for i = 4, #ARGV, 2 do
  if ARGV[i + 1] == '' then redis.call('HDEL', KEYS[1], ARGV[i]) else redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1]) end
end
return 1`;

/** For an address that accepts a connection and then says nothing. */
const PATIENCE_MS = 10_000;

interface Scripts {
  claim(key: string, owner: string): Promise<string[]>;
  saveChanges(key: string, args: string[]): Promise<number>;
}

export interface RedisSettings {
  url: string;
  password?: string;
  ca?: string;
}

/** The right to save a partition's checkpoint, until another parser claims it. */
export interface Claim {
  fields: Map<string, string>;
  /** False if the partition has a new owner, or Redis has lost what was saved before. */
  save(changes: Changes): Promise<boolean>;
}

export class CheckpointStore {
  readonly health: Dependency;
  readonly #redis: Redis & Scripts;
  readonly #prefix: string;
  readonly #address: string;

  constructor({ url, password, ca }: RedisSettings, prefix: string, health: Dependency) {
    const { protocol, host } = new URL(url);
    this.health = health;
    this.#prefix = prefix;
    this.#address = `${protocol}//${host}`;
    this.#redis = new Redis(withPassword(url, password), {
      tls: protocol === "rediss:" ? { ca, servername: serverNameOf(url) } : undefined,
      connectTimeout: 5000,
      commandTimeout: 15_000,
      // A save that is sent late would be judged against a checkpoint that has moved on. Fail it instead.
      enableOfflineQueue: false,
      autoResendUnfulfilledCommands: false,
      maxRetriesPerRequest: 0,
      retryStrategy: () => 500,
      // After a failover the old primary is read-only, and the name leads to the new one.
      reconnectOnError: (error) => error.message.startsWith("READONLY"),
      disconnectTimeout: 100,
    }) as Redis & Scripts;
    this.#redis.defineCommand("claim", { numberOfKeys: 1, lua: CLAIM });
    this.#redis.defineCommand("saveChanges", { numberOfKeys: 1, lua: SAVE });
    setTimeout(() => health.up || health.problem || this.#failed("no answer"), PATIENCE_MS).unref();
    // A server may close a connection that is idle. It is an outage only if the next one fails too.
    let wasReady = false;
    this.#redis.on("error", (error) => this.#failed(error));
    this.#redis.on("ready", () => {
      wasReady = true;
      health.answered();
    });
    this.#redis.on("reconnecting", () => {
      if (!wasReady) this.#failed(new Error("it closed the connection"));
      wasReady = false;
    });
  }

  async claim(partition: number): Promise<Claim> {
    const key = this.#keyOf(partition);
    const owner = randomUUID();
    const flat = await this.#attempt(() => this.#redis.claim(key, owner));
    const fields = new Map<string, string>();
    for (let i = 0; i < flat.length; i += 2) fields.set(flat[i] ?? "", flat[i + 1] ?? "");
    return { fields, save: this.#saver(key, owner, fields.get("next") ?? "") };
  }

  /** Needs no claim, so it is only for fields that no owner wants any more. */
  async erase(partition: number, fields: string[]): Promise<void> {
    await this.#attempt(() => this.#redis.hdel(this.#keyOf(partition), ...fields));
  }

  close(): void {
    this.#redis.disconnect();
  }

  #keyOf(partition: number): string {
    return `${this.#prefix}:checkpoint:${partition}`;
  }

  #saver(key: string, owner: string, storedNext: string): Claim["save"] {
    let expected = storedNext;
    return async ({ afresh, fields }) => {
      const args = [owner, expected, afresh ? "1" : "0", ...[...fields].flat()];
      const saved = (await this.#attempt(() => this.#redis.saveChanges(key, args))) === 1;
      // Only here: a Redis that is out of memory may still allow a claim.
      this.health.answered();
      if (saved) expected = fields.get("next") ?? expected;
      return saved;
    };
  }

  async #attempt<Result>(call: () => Promise<Result>): Promise<Result> {
    if (this.#redis.status !== "ready") throw this.health.problem ?? new OutageError("Redis is not connected yet.");
    try {
      return await call();
    } catch (error) {
      throw this.#failed(error);
    }
  }

  /** Takes only the message: ioredis attaches the command to an error, and for AUTH that holds the password. */
  #failed(error: unknown): Error {
    const cause = (messageOf(error) || String((error as NodeJS.ErrnoException).code)).replace(/\.$/, "");
    const redis = `Redis at ${this.#address}`;
    let problem: OutageError;
    if (/^(WRONGPASS|NOAUTH|NOPERM)/.test(cause)) {
      problem = new RefusedError(`${redis} refused the login (${cause}). Check --redis and TFWALK_REDIS_PASSWORD.`);
    } else if (/certificate/i.test(cause)) {
      problem = new RefusedError(`TLS with ${redis} failed (${cause}). Check --redis-ca.`);
    } else if (error instanceof Error && error.name === "ReplyError") {
      problem = new OutageError(`${redis} answered with an error (${cause}).`);
    } else {
      problem = new OutageError(`Cannot reach ${redis} (${cause}). If it is up, check --redis, and rediss:// for TLS.`);
    }
    this.health.failed(problem);
    return problem;
  }
}

/** ioredis lets a URL win over its options, and reads `redis://user@host` as having an empty password. */
function withPassword(address: string, password = ""): string {
  const url = new URL(address);
  url.password ||= encodeURIComponent(password);
  return url.href;
}

/** Hosted services route by the TLS server name, which ioredis does not send. An address may not be used as one. */
function serverNameOf(url: string): string | undefined {
  const { hostname } = new URL(url);
  return isIP(hostname) || hostname.startsWith("[") ? undefined : hostname;
}
