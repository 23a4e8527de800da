import { LEVELS, type UserLog } from "./log-settings.ts";

const TEXT_RECORD = /^\d{4}[-/]\d\d[-/]\d\d[T ]\S+ (?:\[([A-Z]+) ?\] +(provider[.:])?)?/;
const JSON_LEVEL = /^\{.*?"@level":"(\w+)"/;
const JSON_PROVIDER = /"@module":"(?:provider|sdk)|"tf_provider_addr":/;

/** A line is judged by its beginning, so one that never ends need not be held. */
const MAX_HELD_CHARACTERS = 1 << 20;

/** Cuts a trace log down to the levels that the user asked for. Bytes pass unchanged. */
export class LevelFilter {
  readonly #log: UserLog;
  #held = "";
  #midLine = false;
  /** A line with no stamp goes with the record before it. */
  #keeping = true;

  constructor(log: UserLog) {
    this.#log = log;
  }

  /** The start of a line that is not yet whole. */
  get heldBytes(): number {
    return this.#held.length;
  }

  push(chunk: Buffer): Buffer {
    if (this.#log.coreLevel === 0 && this.#log.providerLevel === 0) return chunk;
    const lines = (this.#held + chunk.toString("latin1")).split(/(?<=\n)/);
    const last = lines.at(-1) ?? "";
    this.#held = !last.endsWith("\n") && last.length < MAX_HELD_CHARACTERS ? (lines.pop() ?? "") : "";
    return Buffer.from(lines.filter((line) => this.#keeps(line)).join(""), "latin1");
  }

  finish(): Buffer {
    return Buffer.from(this.#keeps(this.#held) ? this.#held : "", "latin1");
  }

  #keeps(line: string): boolean {
    const continued = this.#midLine;
    this.#midLine = !line.endsWith("\n");
    const record = continued ? null : (TEXT_RECORD.exec(line) ?? JSON_LEVEL.exec(line));
    if (!record) return this.#keeping;
    const fromProvider = line.startsWith("{") ? JSON_PROVIDER.test(line) : record[2] !== undefined;
    const level = (LEVELS as readonly string[]).indexOf(record[1]?.toUpperCase() ?? "");
    // Old versions write some records with no level, and show those at every level.
    const rank = level === -1 ? LEVELS.indexOf("ERROR") : level;
    this.#keeping = rank >= (fromProvider ? this.#log.providerLevel : this.#log.coreLevel);
    return this.#keeping;
  }
}
