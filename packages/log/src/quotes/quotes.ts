// Keeps the lines beside a speaker's longest silences, and those that it repeats. A line is scrubbed only once a pause
// has followed it, so a busy log costs no more than a quiet one.
import type { EventBody } from "../events/events.ts";
import type { Quote } from "../events/quote-events.ts";
import { LIMITS } from "../limits.ts";
import type { LineContext } from "../runs/log-stream.ts";
import type { RunLog } from "../runs/run-log.ts";
import type { Scrubber } from "../scrub/scrubber.ts";
import { followLaunch } from "./launch.ts";
import { quoteOfQueue } from "./locks.ts";
import { isReadable, mayAnnounceWait, sentenceOf, tellsOfWait } from "./sentence.ts";
import { type LastLine, type Quotes, quotesOf, RAW } from "./state.ts";

const PAUSE_US = 200_000;
const SAME_WRITE_US = 20_000;
const SILENCE_US = 2e6;
/** No usual backoff is longer, so after this the same words are of other work. */
const LONGEST_BEAT_US = 150e6;
const MIN_TIMES = 3;
const RESOURCE_TYPE = / tf_(?:resource|data_source)_type=(\w{1,200})(?= |$)/;

type Speaker = Pick<Quote, "speaker" | "provider">;

const lastOf = (quotes: Quotes | undefined, { speaker, provider }: Speaker) =>
  quotes?.last.find((last) => last.provider === provider && last.speaker === speaker);

function scrubLine(last: LastLine, scrub: Scrubber): void {
  const raw = last[RAW];
  if (raw === undefined) return;
  last[RAW] = undefined;
  const message = scrub.quote(raw, sentenceOf);
  if (!isReadable(message)) return;
  last.message = message;
  last.resourceType = scrub.word(RESOURCE_TYPE.exec(raw.slice(-4096))?.[1], /./);
}

/** For a snapshot, which would otherwise lose them. */
export function scrubLastLines(run: RunLog | undefined, scrub: Scrubber): void {
  for (const last of run?.quotes?.last ?? []) scrubLine(last, scrub);
}

const endOf = (quote: Quote): number => quote.saidUs + quote.durationMs * 1000;
const formOf = ({ message }: Quote): string => message.replace(/\d[\d.hmsµn]*/g, "0");
const isRepeat = ({ times, durationMs }: Quote): boolean => times >= MIN_TIMES && durationMs * 1000 >= SILENCE_US;

/** Past the limit, the shortest goes, and of equals the oldest. */
function keep(list: Quote[], quote: Quote): void {
  list.push(quote);
  if (list.length <= LIMITS.quotes) return;
  const shortestMs = Math.min(...list.map(({ durationMs }) => durationMs));
  list.splice(
    list.findIndex(({ durationMs }) => durationMs === shortestMs),
    1,
  );
}

export function keepQuote(run: RunLog | undefined, quote: Quote | undefined): void {
  if (run && quote) keep(quotesOf(run).silences, quote);
}

function countRepeat(quotes: Quotes, quote: Quote): void {
  const isRecent = (each: Quote) => quote.saidUs - endOf(each) <= LONGEST_BEAT_US;
  const form = formOf(quote);
  const same = quotes.repeats.find(
    (each) =>
      each.provider === quote.provider &&
      each.resourceType === quote.resourceType &&
      isRecent(each) &&
      formOf(each) === form,
  );
  if (same) {
    same.times++;
    same.durationMs = Math.max(same.durationMs, Math.round((quote.saidUs - same.saidUs) / 1000));
    return;
  }
  quotes.repeats = quotes.repeats.filter((each) => isRepeat(each) || isRecent(each));
  keep(quotes.repeats, quote);
}

/** The line is its speaker's latest no longer. */
function weigh(quotes: Quotes, last: LastLine, nowUs: number, scrub: Scrubber): void {
  const endsSilence = last.quietBeforeUs >= SILENCE_US;
  if (nowUs - last.saidUs < PAUSE_US && !endsSilence && last.speaker !== "terraform") return;
  scrubLine(last, scrub);
  const { speaker, provider, resourceType, message, severe, saidUs, saidLine } = last;
  if (message === undefined) return;
  const said = { speaker, provider, resourceType, message, severe, saidUs, saidLine, times: 1 };
  const quote = (place: Quote["place"], us: number): Quote => ({ ...said, place, durationMs: Math.round(us / 1000) });
  if (speaker === "terraform") {
    keep(quotes.silences, quote("alone", 0));
    return;
  }
  const quietUs = (last.stirredUs ?? nowUs) - saidUs;
  if (quietUs >= SILENCE_US && (severe || mayAnnounceWait(message)))
    keep(quotes.silences, quote("before_silence", quietUs));
  if (endsSilence && (severe || tellsOfWait(message)))
    keep(quotes.silences, quote("after_silence", last.quietBeforeUs));
  if (!last.leadsCall) countRepeat(quotes, quote("repeated", 0));
}

/** The current record is a message of this speaker's. `raw` may have fields after it. */
export function hear(who: Speaker, raw: string, isSevere: boolean, context: LineContext): void {
  const { run, scrub } = context;
  if (!run || scrub.strict) return;
  const quotes = quotesOf(run);
  const nowUs = run.latestUs;
  const last = lastOf(quotes, who);
  if (!last && quotes.last.length >= LIMITS.speakers) return;
  // An error says more than the "sleeping for 2s" that follows it, and the first broken call more than the rest.
  if (last && (who.speaker === "terraform" || (last.severe && !isSevere && nowUs - last.saidUs < PAUSE_US))) return;
  if (last) weigh(quotes, last, nowUs, scrub);
  quotes.last[last ? quotes.last.indexOf(last) : quotes.last.length] = {
    speaker: who.speaker,
    provider: who.provider,
    [RAW]: raw,
    severe: isSevere || undefined,
    saidUs: nowUs,
    saidLine: context.line,
    quietBeforeUs: last ? Math.max(0, nowUs - last.activeUs) : 0,
    activeUs: nowUs,
  };
}

/** The speaker has done something that is not to be quoted, such as a request, so it is not silent. */
export function stir(who: Speaker, run: RunLog | undefined, isDone = false): void {
  const last = lastOf(run?.quotes, who);
  if (!run || !last) return;
  last.activeUs = run.latestUs;
  // The request that a line announces comes with it, and the silence after both.
  if (isDone || run.latestUs - last.saidUs >= PAUSE_US) last.stirredUs ??= run.latestUs;
}

/** The current line is a row of a dump. A row of dashes is its last. */
export function noteRow(row: string, { run, scrub }: LineContext): void {
  if (!run || scrub.strict) return;
  quotesOf(run).rowUs = row.startsWith("-----") ? undefined : run.latestUs;
}

export const followsRow = ({ run }: LineContext): boolean =>
  run?.quotes?.rowUs !== undefined && run.latestUs - run.quotes.rowUs < SAME_WRITE_US;

export function stirAt(event: EventBody, run: RunLog): void {
  keepQuote(run, followLaunch(event, run));
  const { kind } = event;
  if (kind !== "http" && kind !== "http_end" && kind !== "poll" && kind !== "provider_exit") return;
  const who = { speaker: "provider", provider: event.provider } as const;
  const last = lastOf(run.quotes, who);
  if (!last) return;
  if (kind === "http" && !last.severe && run.latestUs - last.saidUs < PAUSE_US) last.leadsCall = true;
  stir(who, run, kind === "provider_exit" || (kind === "http_end" && !last.severe));
}

/** At the end of a run, which is `silentMs` after its last line. */
export function takeQuotes(run: RunLog, silentMs: number, scrub: Scrubber): Quote[] {
  const { quotes } = run;
  for (const queue of quotes?.locks ?? []) keepQuote(run, quoteOfQueue(queue));
  keepQuote(run, quotes?.complaint);
  run.quotes = undefined;
  if (!quotes || scrub.strict) return [];
  for (const last of quotes.last) weigh(quotes, last, run.latestUs + silentMs * 1000, scrub);
  return [...quotes.silences, ...quotes.repeats.filter(isRepeat)].sort((a, b) => a.saidLine - b.saidLine);
}
