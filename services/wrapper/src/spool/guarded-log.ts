import { lstatSync, renameSync, symlinkSync } from "node:fs";
import { devNull } from "node:os";
import { DISK_MARGIN_BYTES } from "@tfwalk/host/disk";
import { isAlive } from "@tfwalk/host/processes/table";
import { LogSpace } from "./log-space.ts";
import { FINISHED, Marks, type Owner } from "./marks.ts";
import { SHARED, type Spool } from "./spool.ts";

/** What the guard does for one log. */
export class GuardedLog {
  readonly #spool: Spool;
  readonly #id: string;
  readonly #owner: Owner;
  readonly #marks: Marks;
  readonly #space: LogSpace;
  #adopted: { end(): void } | undefined;

  constructor(spool: Spool, id: string) {
    if (!lstatSync(spool.file(id, "log")).isFile()) throw new Error("it has been shut");
    this.#spool = spool;
    this.#id = id;
    this.#owner = Marks.ownerIn(spool.file(id, "marks"));
    this.#marks = new Marks(spool.file(id, "marks"));
    this.#space = new LogSpace(spool.file(id, "log"));
  }

  get heldBytes(): number {
    return this.#space.heldBytes;
  }

  /** The Terraform that writes it, or for the shared log the wrapped command. */
  get writer(): number {
    return this.#marks.get("writer") || this.#owner.pid;
  }

  /** Frees what nobody needs any more. Gives whether it can take no more space, and is closed. */
  async tend(tracing: boolean): Promise<boolean> {
    const traced = tracing && !this.#space.deleted;
    const copied = this.#beingCopied();
    if (!traced && !copied) return this.#shut();
    if (traced) await this.#releaseRead();
    else this.#boundCopy();
    return false;
  }

  #releaseRead(): Promise<boolean> {
    return this.#space.releaseTo(Math.min(this.#marks.get("traced"), this.#marks.get("copied")));
  }

  /** The copier now frees what it has copied. This is for one that is stopped, or cannot write. */
  #boundCopy(): void {
    const { heldBytes } = this.#space;
    const freeBytes = this.#spool.freeBytes(heldBytes);
    if (freeBytes < DISK_MARGIN_BYTES && heldBytes > freeBytes / 2) this.#space.empty();
  }

  /** If its owner was killed, the user's log file is finished here. A log on its standard error cannot be. */
  #beingCopied(): boolean {
    if (this.#marks.get("copied") === FINISHED) return false;
    const { pid, userLog } = this.#owner;
    if (this.#adopted) {
      if (!isAlive(this.writer)) this.#adopted.end();
      return true;
    }
    if (isAlive(pid)) return true;
    if (!userLog?.file) return false;
    const ended = new Promise<void>((end) => {
      this.#adopted = { end };
    });
    const copy = { spool: this.#spool, id: this.#id, marks: this.#marks, userLog, ended, warn: () => {} };
    import("../user-log.ts")
      .then(({ copyUserLog }) => copyUserLog(copy))
      .catch(() => this.#marks.set("copied", FINISHED));
    return true;
  }

  async #shut(): Promise<boolean> {
    if (!this.#space.deleted) this.#divert();
    this.#space.empty();
    const writing = isAlive(this.writer);
    // The shared log may have writers that outlive the command. A sealed file looks endless, so it must have no name.
    const sealed = (writing || this.#id === SHARED) && this.#space.deleted && (await this.#space.seal());
    if (!sealed && (writing || this.heldBytes > 0)) return false;
    this.#space.close();
    this.#marks.close();
    return true;
  }

  /** A Terraform that starts later must still be able to open its log. */
  #divert(): void {
    const file = this.#spool.file(this.#id, "log");
    try {
      symlinkSync(devNull, `${file}.new`);
      renameSync(`${file}.new`, file);
    } catch {
      // Then it opens the one that is kept empty.
    }
  }
}
