// The database's file is open only under a lease, and only while there is work. Closing it moves the write-ahead log
// into it, and shows other machines what was written. libsql closes a file of its own only once every statement has been
// collected, so this one is attached to a database in memory, from which it can be detached at once.
import { closeSync, openSync, statSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { DISK_MARGIN_BYTES, diskOf } from "@tfwalk/host/disk";
import type { Database } from "./database.ts";
import { fence } from "./fence.ts";
import { Lease } from "./lease.ts";
import { codeOf, isDamaged, lockedError } from "./locked.ts";
import { localDiskOf } from "./mount.ts";

/** The name that the file is attached by. */
export const SCHEMA = "store";

/** Long enough for a lease to expire, and for the database to be copied after that. */
const LEASE_WAIT_MS = 30_000;
/** For each process that is ahead in the queue. */
const BETWEEN_TRIES_MS = 6;
/** Statements come in bursts, and to close the file after a write waits for the disk. */
const LINGER_MS = 50;
/** What SQLite needs for the index of its log, even to read. */
const INDEX_BYTES = 64 * 1024;
const CANNOT_WRITE = /^(EROFS|EACCES|EPERM|ENOSPC|EDQUOT)$/;

const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;

/** A mount may remember a file's size, or that it exists. To create it exclusively is the one thing that always asks. */
function lookAfresh(file: string, mode: number): void {
  try {
    closeSync(openSync(file, "wx", mode));
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  }
}

export class Attachment {
  readonly #database: Database;
  readonly #file: string;
  readonly #localDisk: string | undefined;
  readonly #giveUp: AbortSignal | undefined;
  readonly #repair: (lease: Lease) => Promise<void>;
  /** The inodes of the file that was last attached, and of one that was found damaged. */
  #inode: number | undefined;
  #damagedInode: number | undefined;
  /** None for a file that can only be read. */
  #lease: Lease | undefined;
  #isAttached = false;
  #lookedAtMs = 0;
  #stopLingering = (): void => {};

  /** `repair` replaces a damaged file, under a lease that is held alone. `giveUp` ends any wait for a lease. */
  constructor(database: Database, file: string, repair: (lease: Lease) => Promise<void>, giveUp?: AbortSignal) {
    this.#repair = repair;
    this.#database = database;
    this.#file = file;
    this.#localDisk = localDiskOf(path.dirname(file));
    this.#giveUp = giveUp;
  }

  /** Before a statement or a transaction. */
  async enter(): Promise<void> {
    this.#stopLingering();
    if (this.#isAttached && (this.#damagedInode !== undefined || !this.#lease?.renew())) this.#detach();
    if (this.#isAttached) return;
    try {
      if (this.#damagedInode !== undefined) await this.#replaceDamaged();
      await this.#attach();
    } catch (error) {
      this.#detach();
      throw error;
    }
  }

  /** If the work finds the file damaged, it is done once more, and the file is repaired as that enters. */
  async despiteDamage<Result>(work: (again: boolean) => Promise<Result>): Promise<Result> {
    try {
      return await work(false);
    } catch (error) {
      if (!isDamaged(error)) throw error;
      this.#damagedInode = this.#inode;
      return work(true);
    }
  }

  /** Throws if the lease has been revoked, so that what was written since may be lost. */
  confirm(): void {
    this.#lease?.confirm();
  }

  /** After a statement or a transaction. */
  leave(): void {
    if (!this.#mayLinger()) {
      this.#detach();
    } else if (this.#localDisk) {
      const timer = setTimeout(this.#detach, LINGER_MS);
      this.#stopLingering = () => clearTimeout(timer);
    } else {
      // A lease that is held alone lasts only for the statements that follow at once.
      const immediate = setImmediate(this.#detach);
      this.#stopLingering = () => clearImmediate(immediate);
    }
  }

  close(): void {
    this.#detach();
  }

  #mayLinger(): boolean {
    if (!this.#lease) return false;
    if (performance.now() - this.#lookedAtMs < LINGER_MS) return true;
    this.#lookedAtMs = performance.now();
    try {
      return !this.#lease.isWanted();
    } catch {
      return false;
    }
  }

  async #replaceDamaged(): Promise<void> {
    const damaged = this.#damagedInode;
    this.#damagedInode = undefined;
    if (!(await this.#takeLease(undefined))) return;
    const lease = this.#lease as Lease;
    lookAfresh(this.#file, statSync(this.#file).mode);
    // Unless another process has replaced it meanwhile.
    if (statSync(this.#file).ino === damaged) await this.#repair(lease);
    this.#detach();
  }

  async #attach(): Promise<void> {
    const file = this.#file;
    // A store that has been removed stays so.
    const { mode } = statSync(file);
    const isLeased = await this.#takeLease(this.#localDisk);
    const lease = this.#lease;
    const fenceBytes = lease?.revoked.length ? DISK_MARGIN_BYTES + sizeOf(file) + sizeOf(`${file}-wal`) : 0;
    const mayWrite = isLeased && diskOf(file).freeBytes >= INDEX_BYTES + fenceBytes;
    if (lease && mayWrite && (!this.#localDisk || lease.revoked.length > 0)) {
      for (const each of [file, `${file}-wal`]) lookAfresh(each, mode);
      if (lease.revoked.length > 0) {
        await fence(file, lease, this.#giveUp);
        lease.release();
        return this.#attach();
      }
    }
    // Without a lease, a log can be read only by the index that its writer left.
    const hasLog = sizeOf(`${file}-wal`) > 0 && (this.#localDisk || sizeOf(`${file}-shm`) > 0);
    // The log's index is then in this process's memory. To write to a mapped file is not safe on such a mount.
    this.#database.exec(`pragma locking_mode = ${mayWrite && !this.#localDisk ? "exclusive" : "normal"}`);
    const access = mayWrite ? "mode=rw" : hasLog ? "mode=ro" : "immutable=1";
    const { size, ino } = statSync(file);
    this.#inode = ino;
    this.confirm();
    this.#database.exec(`attach '${pathToFileURL(file).href.replaceAll("'", "%27")}?${access}' as ${SCHEMA}`);
    [this.#isAttached, this.#lookedAtMs] = [true, performance.now()];
    process.once("exit", this.#detach);
    this.confirm();
    if (!mayWrite) return;
    if (size === 0) this.#database.exec(`pragma ${SCHEMA}.auto_vacuum = incremental`);
    // A commit must have reached the file's server by the time that the lease is confirmed.
    const synchronous = this.#localDisk ? "normal" : "full";
    this.#database.exec(`pragma ${SCHEMA}.journal_mode = wal; pragma ${SCHEMA}.synchronous = ${synchronous}`);
  }

  /** With no local disk it is held alone. False where none can be written. */
  async #takeLease(localDisk: string | undefined): Promise<boolean> {
    const lease = new Lease(path.dirname(this.#file), localDisk);
    const untilMs = performance.now() + LEASE_WAIT_MS;
    this.#lease = lease;
    try {
      while (!lease.tryToTake()) {
        if (this.#giveUp?.aborted || performance.now() > untilMs) throw lockedError();
        await sleep(BETWEEN_TRIES_MS * Math.min(lease.ahead, 40) * Math.random());
      }
      return true;
    } catch (error) {
      if (!CANNOT_WRITE.test(codeOf(error))) throw error;
      this.#detach();
      return false;
    }
  }

  /** It never throws. A file that stays attached keeps its lease, until the next try or until that expires. */
  readonly #detach = (): void => {
    this.#stopLingering();
    try {
      if (this.#isAttached) {
        if (this.#database.inTransaction) this.#database.exec("rollback");
        this.#checkpoint();
        this.#database.exec(`detach ${SCHEMA}`);
        process.off("exit", this.#detach);
      }
      const lease = this.#lease;
      [this.#isAttached, this.#lease] = [false, undefined];
      lease?.release();
    } catch {}
  };

  /** SQLite does this by itself only for the last process to close the file. */
  #checkpoint(): void {
    try {
      if (this.#localDisk && sizeOf(`${this.#file}-wal`) > 0 && this.#lease?.renew())
        this.#database.exec(`pragma ${SCHEMA}.wal_checkpoint(full)`);
    } catch {
      // Another process is in the way, and does this in its turn. Or the disk is full, and the log keeps what it holds.
    }
  }
}
