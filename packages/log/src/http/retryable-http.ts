// go-retryablehttp, in sentences or in fields. It logs a call once, and then each attempt that failed, so the last
// answer is known only if the provider logs it in some other way.
import type { HttpEventBody } from "../events/http-events.ts";
import { type FieldReader, type RecordKind, recordKind, rpcFields, word } from "../plugin/rpc-records.ts";
import type { Facts, HttpHabit, RetriedCall } from "../plugin/state.ts";
import type { LineContext } from "../runs/log-stream.ts";
import { readFields } from "../text/fields.ts";
import { goDurationMs, httpRequest, httpResult, invocationOf, LONGEST_PAUSE_MS, METHOD, STATUS } from "./facts.ts";
import { dumpPair, habitOf, loosePair, MOST_UNANSWERED } from "./habits.ts";
import { urlField } from "./url.ts";

/** A pause is announced when it has all but begun, so the next failure can seem to come a moment early. */
const EARLY_US = 20_000;

function rememberCall(habit: HttpHabit, facts: Facts, context: LineContext): RetriedCall {
  const { line, stamp } = context.origin();
  const call = { invocation: invocationOf("", facts), line, dueUs: stamp.wallUs };
  habit.calls ??= [];
  if (habit.calls.push(call) > MOST_UNANSWERED) habit.calls.shift();
  return call;
}

function attemptOf(pair: string, facts: Facts) {
  return { ...httpRequest(pair, facts), invocation: invocationOf(pair, facts) };
}

/** Outside a provider call nothing would end it, so it waits until an attempt fails. */
function beginCall(facts: Facts, context: LineContext): HttpEventBody[] {
  const habit = habitOf(facts.provider, context);
  if (!habit || habit.logs || !facts.method) return [];
  if (facts.rpc) return [{ ...attemptOf(loosePair(facts.provider, facts.rpc), facts), silentEnd: true }];
  rememberCall(habit, facts, context);
  return [];
}

/** The pair of the call that a failure outside a provider call belongs to, and the time of its first attempt. */
function recallCall(habit: HttpHabit, facts: Facts, context: LineContext): { pair: string; durationMs?: number } {
  const [invocation, nowUs] = [invocationOf("", facts), context.origin().stamp.wallUs];
  const call =
    habit.calls?.findLast((each) => each.invocation === invocation && each.dueUs <= nowUs + EARLY_US) ??
    rememberCall(habit, facts, context);
  const durationMs = call.told ? undefined : Math.max(0, (nowUs - call.dueUs) / 1000);
  call.told = true;
  call.dueUs = nowUs + Number(facts.pauseMs ?? 0) * 1000;
  return { pair: `${facts.provider}/retried ${call.line}`, durationMs };
}

export function failedAttempt(facts: Facts, context: LineContext): HttpEventBody[] {
  const { provider, rpc, method, pauseMs } = facts;
  const habit = habitOf(provider, context);
  if (!provider || !habit || !method) return [];
  const delayMs = pauseMs === undefined ? undefined : Number(pauseMs);
  const attempt = attemptOf(habit.logs === "exactly" ? dumpPair(provider) : loosePair(provider, rpc), facts);
  const end = { ...attempt, ...httpResult(attempt.pair, facts), kind: "http_end" as const };
  if (habit.logs) return [{ ...end, retryInMs: delayMs }];

  const { pair, durationMs } = rpc ? { pair: attempt.pair, durationMs: undefined } : recallCall(habit, facts, context);
  const events: HttpEventBody[] = [{ ...end, pair, durationMs, silentEnd: true }];
  return delayMs === undefined ? events : [...events, { ...attempt, pair, delayMs, silentEnd: true }];
}

/** `GET URL`, or `GET URL (status: 503)`. */
const request: FieldReader = (value, facts, scrub) => {
  const [method, url] = value.split(" ", 2);
  facts.method = scrub.word(method, METHOD);
  urlField(url ?? "", facts, scrub);
  facts.status = scrub.word(/\(status: (\d{3})\)$/.exec(value)?.[1], STATUS);
};

/** One of Go's durations, or what JSON makes of it: nanoseconds. */
const timeout: FieldReader = (value, facts) => {
  const ms = /^\d[\d.]{0,14}(?:e\+\d\d)?$/.test(value) ? Math.round(Number(value) / 1e6) || 0 : goDurationMs(value);
  facts.pauseMs = String(Math.min(ms, LONGEST_PAUSE_MS));
};

const fields = { ...rpcFields, method: word("method", METHOD), url: urlField, request, timeout };
const [begun, failed] = [recordKind(fields, beginCall), recordKind(fields, failedAttempt)];

/** Providers word their own failures as `request failed` too, so that comes by way of fields.ts. */
export const retryableHttp: Record<string, RecordKind> = { "performing request": begun, "retrying request": failed };

const SENTENCE =
  /^(?:[\d/: ]{0,20}\[(?:ERR|DEBUG)\] )?([A-Z]{3,10} https?:\/\/\S+?(?: \(status: \d{3}\))?):?(?: (request failed:)| retrying in (\S{1,40}) \(| (?=[\w.@]{1,80}=)|\s*$)/;
const WITH_FIELDS = /^(?:(performing) request|retrying request|request failed):? (?=\w{1,20}=)/;

/** Gives nothing back for a line that others should read too. */
export function readRetryableLine(
  provider: string,
  message: string,
  hasLevel: boolean,
  context: LineContext,
): HttpEventBody[] | undefined {
  const [, call, failure, pause] = SENTENCE.exec(message) ?? [];
  if (call) {
    const facts: Facts = { provider };
    const isFailure = failure !== undefined || pause !== undefined;
    if (!isFailure && habitOf(provider, context)?.logs) return undefined;
    request(call, facts, context.scrub);
    if (pause) timeout(pause, facts, context.scrub);
    if (isFailure) return failedAttempt(facts, context);
    beginCall(facts, context);
    return undefined;
  }
  // With a `timestamp` it is a record of the plugin's logger, whose fields are read as such.
  const opening = hasLevel ? WITH_FIELDS.exec(message) : null;
  if (!opening || message.includes(" timestamp=")) return undefined;
  const [kind, facts] = [opening[1] ? begun : failed, { provider }];
  readFields(message, (keyAt, equals, valueAt, end) =>
    kind.fields.get(message.slice(keyAt, equals))?.(message.slice(valueAt, end), facts, context.scrub),
  );
  return kind.events(facts, context) as HttpEventBody[];
}
