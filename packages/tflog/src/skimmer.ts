// Four lines in five say nothing that tfwalk uses. This passes over the commonest of them on their bytes alone.
// It is only a short cut: whatever it is not sure of takes the ordinary way, which must give the same result.
import type { Lanes } from "./lanes.ts";
import { CORE_OPENINGS, LOGGER_OPENINGS } from "./messages.ts";
import { POLL_OPENINGS } from "./plugin/plugin-lines.ts";
import { RECORD_OPENINGS } from "./plugin/structured.ts";
import { MINUTE_US } from "./run-log.ts";
import { ByteTrie } from "./text/byte-trie.ts";
import { blankHead, readHead } from "./text/head.ts";

const [WANTED, LOGGER] = [1, 2];
const coreTrie = new ByteTrie([
  // A message that begins with a digit or a brace may be a record behind a prefix.
  [[...CORE_OPENINGS, "2", "{", " ", "OpenTelemetry: ", "Terraform v", "OpenTofu v"], WANTED],
  [LOGGER_OPENINGS, LOGGER],
]);
const pluginTrie = new ByteTrie([[[...RECORD_OPENINGS, ...POLL_OPENINGS], WANTED]]);

const MILLISECONDS_AT = 20;
const ZONE_AT = 23;
const SHORTEST_HEAD = 31;
const SHORTEST_LINE = 40;
const COLON = 58;

export class Skimmer {
  readonly #lanes: Lanes;
  readonly #head = blankHead();
  /** The head of the last trace line but for its milliseconds, four bytes at a time. Newlines match no line. */
  readonly #words = new Int32Array(9).fill(0x0a0a0a0a);
  #headLength = SHORTEST_HEAD;
  #secondWallUs = 0;
  #offsetMinutes = 0;

  constructor(lanes: Lanes) {
    this.#lanes = lanes;
  }

  /** `text` and `view` are the same bytes. Says whether the line has been dealt with. */
  skim(text: string, bytes: Uint8Array, view: DataView, start: number, end: number): boolean {
    const { lane, head } = this.#lanes;
    const { run } = lane;
    if (end - start < SHORTEST_LINE || run === undefined || lane.reading.continuation !== undefined) return false;
    if (!this.#hasKnownHead(view, start) && !this.#learnHead(text, view, start, end)) return false;

    const at = start + this.#headLength;
    const opening = coreTrie.find(bytes, at, end);
    if (opening === WANTED) return false;
    if (opening === LOGGER) {
      let colon = at;
      while (colon < end && bytes[colon] !== COLON) colon++;
      if (pluginTrie.find(bytes, colon + 2, end) === WANTED) return false;
    }

    const plain = lane.shape === "" && lane.key === "" && lane.doubtfulBanner === undefined && !lane.prefixHasHead;
    const settled = run.level === "trace" && run.offsetMinutes === this.#offsetMinutes && run.waitingFor === undefined;
    const hundreds = (bytes[start + MILLISECONDS_AT] as number) - 48;
    const tens = (bytes[start + MILLISECONDS_AT + 1] as number) - 48;
    const ones = (bytes[start + MILLISECONDS_AT + 2] as number) - 48;
    if (!plain || !settled || hundreds >>> 0 > 9 || tens >>> 0 > 9 || ones >>> 0 > 9) return false;
    const wallUs = this.#secondWallUs + hundreds * 100_000 + tens * 10_000 + ones * 1000;
    const timeUs = wallUs - this.#offsetMinutes * MINUTE_US;
    if (timeUs - run.latestEventUs >= 1e6) return false;

    if (timeUs > run.latestUs) run.latestUs = timeUs;
    head.level = "trace";
    head.stamp.wallUs = wallUs;
    head.stamp.offsetMinutes = this.#offsetMinutes;
    return true;
  }

  #hasKnownHead(view: DataView, start: number): boolean {
    const words = this.#words;
    return (
      view.getInt32(start + this.#headLength - 4) === words[8] &&
      view.getInt32(start + 16) === words[4] &&
      view.getInt32(start + 12) === words[3] &&
      view.getInt32(start + 8) === words[2] &&
      view.getInt32(start + 4) === words[1] &&
      view.getInt32(start) === words[0] &&
      view.getInt32(start + ZONE_AT) === words[5] &&
      view.getInt32(start + ZONE_AT + 4) === words[6] &&
      view.getInt32(start + this.#headLength - 8) === words[7]
    );
  }

  #learnHead(text: string, view: DataView, start: number, end: number): boolean {
    const head = this.#head;
    if (text[start + MILLISECONDS_AT - 1] !== "." || !readHead(text, start, end, head)) return false;
    const { wallUs, offsetMinutes } = head.stamp;
    const length = head.messageAt - start;
    const hasMilliseconds = "Z+-".includes(text[start + ZONE_AT] ?? "0");
    if (
      head.level !== "trace" ||
      offsetMinutes === undefined ||
      !hasMilliseconds ||
      length < SHORTEST_HEAD ||
      length >= SHORTEST_LINE
    )
      return false;
    const places = [0, 4, 8, 12, 16, ZONE_AT, ZONE_AT + 4, length - 8, length - 4];
    for (const [index, place] of places.entries()) this.#words[index] = view.getInt32(start + place);
    this.#headLength = length;
    this.#secondWallUs = wallUs - (wallUs % 1e6);
    this.#offsetMinutes = offsetMinutes;
    return true;
  }
}
