import { randomUUID } from "node:crypto";
import { messageOf, pause } from "@tfwalk/stream";
import { LogReader } from "@tfwalk/tflog";
import { Cursor, NOTHING_READ } from "./cursor.ts";
import { discover, findRenamed, type Sighting, sight } from "./discover.ts";
import { type EndRule, FollowedFile } from "./followed-file.ts";
import type { FollowOptions, TailStats } from "./options.ts";
import type { Position } from "./positions.ts";

/** Further files wait their turn. */
export const MAX_OPEN_FILES = 1000;
const POLL_MS = 200;
const RETRY_MS = 2000;
/** On a stop, a log counts as finished after this silence. It is given the longer time to get there. */
const STOP_SILENCE_MS = 2000;
const STOP_WAIT_MS = 5000;

export interface TailerOptions extends FollowOptions {
  patterns: string[];
  /** Files and directories of tfwalk's own, which a pattern may take in. */
  excluded: string[];
}

/** A file that has been seen. It costs one `stat` for each scan while it is closed. */
interface Known {
  position: Position;
  /** Whether `position` is in the state directory. */
  stored: boolean;
  open?: FollowedFile;
  /** Where it is now, if it is to be followed. */
  sighting?: Sighting;
  /** How it looked when it was last opened. */
  openedStamp?: string;
  checkedAtMs: number;
  /** It is gone, or was renamed to something that no pattern names. */
  departed?: boolean;
  retryAtMs?: number;
  lastProblem?: string;
}

const never = (): boolean => false;
const always = (): boolean => true;

/** Follows every file that the patterns name, now or later. It polls, which works on every kind of volume. */
export class Tailer {
  readonly stats: TailStats = { bytesIn: 0, runs: 0, unreadableFiles: 0 };
  readonly #options: TailerOptions;
  readonly #known: Set<Known>;
  #scannedAtMs = 0;
  #nextScanMs = 0;

  constructor(options: TailerOptions) {
    this.#options = options;
    this.#known = new Set(options.positions.found.map((position) => ({ position, stored: true, checkedAtMs: 0 })));
  }

  get openFiles(): FollowedFile[] {
    return [...this.#known].flatMap(({ open }) => (open ? [open] : []));
  }

  /** Reads what there is, and ends the runs. Gives a message if there was no log to read. */
  async once(stop: AbortSignal): Promise<string | undefined> {
    const matched = await this.#scan();
    while (!stop.aborted && (await this.#round(always, { retry: false })));
    await this.#closeAll();
    const { patterns, positions } = this.#options;
    if (matched === 0) return `No regular file matches ${patterns.join(", ")}.`;
    if (this.stats.runs + this.stats.unreadableFiles + positions.found.length > 0) return undefined;
    return `No Terraform run is in ${patterns.join(", ")}. To record one, set TF_LOG=trace and TF_LOG_PATH.`;
  }

  /** Follows until the signal, then drains. A run with work open is left for the next start, unless `endOnStop`. */
  async follow(stop: AbortSignal, endOnStop: boolean): Promise<void> {
    while (!stop.aborted) {
      const startMs = Date.now();
      if (startMs >= this.#nextScanMs) await this.#scan();
      if (!(await this.#round(never, { retry: true }))) await pause(Math.max(0, startMs + POLL_MS - Date.now()), stop);
    }

    await this.#scan();
    const deadlineMs = Date.now() + STOP_WAIT_MS;
    const unsettled = (file: FollowedFile): boolean => file.openRuns > 0 && file.silentMs < STOP_SILENCE_MS;
    for (;;) {
      while (await this.#round(never, { retry: false }));
      if (endOnStop || Date.now() >= deadlineMs || !this.openFiles.some(unsettled)) break;
      await pause(POLL_MS, new AbortController().signal);
    }
    const finished: EndRule = ({ busy, silentMs }) => endOnStop || (!busy && silentMs >= STOP_SILENCE_MS);
    while (await this.#round(finished, { retry: false }));
    await this.#closeAll();
  }

  async #scan(): Promise<number> {
    const startMs = Date.now();
    const found = await discover(this.#options.patterns, this.#options.excluded);
    const matched = found.size;
    const missing: Known[] = [];
    for (const known of this.#known) {
      const identity = known.open?.identity ?? known.position.identity;
      known.sighting = found.get(identity);
      known.departed = false;
      if (!found.delete(identity)) missing.push(known);
      else if (known.sighting) known.open?.movedTo(known.sighting);
      if (!known.open && known.sighting && known.sighting.stamp === known.openedStamp) known.checkedAtMs = startMs;
    }
    const byPath = new Map([...found.values()].map((sighting) => [sighting.path, sighting]));
    for (const known of missing) {
      this.#trace(known, byPath.get(known.position.path));
      if (known.sighting) found.delete(known.sighting.identity);
    }
    for (const sighting of found.values()) this.#known.add(this.#newcomer(sighting, missing));

    this.#scannedAtMs = startMs;
    // A pattern that takes in a large tree is looked at less often.
    this.#nextScanMs = Date.now() + 20 * (Date.now() - startMs);
    return matched;
  }

  /** Works out what became of a file that the patterns no longer name. */
  #trace(known: Known, successor: Sighting | undefined): void {
    const { path, identity, fingerprint } = known.position;
    // The state directory has also been used with other patterns.
    if (!known.open && sight(path)?.identity === identity) return;
    known.departed = true;
    if (known.open) return;
    known.sighting = findRenamed(path, identity);
    if (known.sighting || !successor) return;
    // A volume that is mounted again, or a file that is replaced by a longer copy, has a new identity.
    try {
      const cursor = new Cursor(path, 0, fingerprint);
      if (cursor.intact) Object.assign(known, { sighting: successor, departed: false });
      cursor.close();
    } catch {
      // It is taken for a new file, and the fault is reported when that is opened.
    }
  }

  #newcomer(sighting: Sighting, predecessors: Known[]): Known {
    const { path, identity } = sighting;
    const generation = predecessors.reduce(
      (next, { position }) => (position.path === path ? Math.max(next, position.generation + 1) : next),
      0,
    );
    const source = this.#options.sourceOf(path) + (generation > 0 ? `#${generation}` : "");
    const position = { id: randomUUID(), path, identity, source, generation, fingerprint: NOTHING_READ, shift: 0 };
    return { position, stored: false, sighting, checkedAtMs: this.#scannedAtMs };
  }

  /** Gives whether another round has work at once. */
  async #round(shouldEnd: EndRule, { retry }: { retry: boolean }): Promise<boolean> {
    const nowMs = Date.now();
    let room = MAX_OPEN_FILES - this.openFiles.length;
    let waiting = false;
    const steps: Promise<boolean>[] = [];
    for (const known of this.#known) {
      const changed = known.sighting && known.sighting.stamp !== known.openedStamp;
      if (!(known.open || changed || known.departed) || (retry && nowMs < (known.retryAtMs ?? 0))) continue;
      if (!known.open && room-- <= 0) waiting = true;
      else steps.push(this.#step(known, shouldEnd).catch((error) => this.#failed(known, error, retry)));
    }
    // Every step is let finish before the first failure is thrown.
    await Promise.allSettled(steps);
    const more = (await Promise.all(steps)).some(Boolean);
    return more || (waiting && this.openFiles.length < MAX_OPEN_FILES);
  }

  async #step(known: Known, shouldEnd: EndRule): Promise<boolean> {
    const { positions } = this.#options;
    if (!known.open) {
      const { sighting } = known;
      if (!sighting || sighting.stamp === known.openedStamp) return this.#forget(known);
      // The source is stored before any event leaves, or a rename and a restart could give a run a second id.
      if (!known.stored) await positions.save(known.position);
      known.stored = true;
      known.openedStamp = sighting.stamp;
      const open = new FollowedFile(sighting.path, known.position, known.checkedAtMs, this.#options, this.stats);
      if (open.identity !== sighting.identity) {
        // Replaced since the scan. The next one sorts it out.
        open.close();
        known.openedStamp = known.sighting = undefined;
        return false;
      }
      known.open = open;
      if (!known.departed) open.movedTo(sighting);
    }
    const more = await known.open.step(shouldEnd);
    known.lastProblem = undefined;
    if (known.open.done) this.#close(known);
    return more;
  }

  /** Ends whatever was open in a file that can no longer be read. */
  async #forget(known: Known): Promise<false> {
    const { id, source, reader, pending = [] } = known.position;
    const { positions, send } = this.#options;
    const ends = [...pending, ...new LogReader({ ...this.#options.reader, source }, reader).finish()];
    if (ends.length > 0) await send(ends, 0);
    await positions.remove(id);
    this.#known.delete(known);
    return false;
  }

  #failed(known: Known, error: unknown, retry: boolean): false {
    this.#close(known);
    const { code, path: file } = error as NodeJS.ErrnoException;
    const itsOwnFault = file !== undefined && file === known.sighting?.path;
    if (code === "ENOENT" && itsOwnFault) {
      known.openedStamp = known.sighting = undefined;
      return false;
    }
    if (!retry && !itsOwnFault) throw error;
    const problem = `Cannot follow ${known.position.path}: ${messageOf(error)}`;
    if (problem !== known.lastProblem) {
      this.#options.log.error(problem);
      if (itsOwnFault) this.stats.unreadableFiles++;
    }
    known.lastProblem = problem;
    known.retryAtMs = Date.now() + RETRY_MS;
    // A file that is at fault is tried again only once it has changed.
    if (!itsOwnFault || code === "EMFILE") known.openedStamp = undefined;
    return false;
  }

  #close(known: Known): void {
    if (!known.open) return;
    known.position = known.open.position;
    known.open.close();
    known.open = undefined;
  }

  async #closeAll(): Promise<void> {
    await Promise.all(this.openFiles.map((file) => file.save()));
    for (const known of this.#known) this.#close(known);
  }
}
