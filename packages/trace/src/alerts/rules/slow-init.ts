import { describeWait, formatDuration, type ProviderPhase, type Span, type Wait } from "@tfwalk/model";
import type { OpenWork } from "../../walks/index.ts";
import {
  endingOf,
  fire,
  type InspectionTrigger,
  type Ledger,
  mark,
  noticeOutcome,
  resolve,
  textOf,
} from "../ledger.ts";
import type { AlertDetails, AlertFinding, Notice } from "../notice.ts";
import { slowInitMsOf } from "../thresholds.ts";

export interface LongestCall {
  name: string;
  us: number;
}

export interface EndedPhase {
  phase?: ProviderPhase;
  startUs: number;
  call?: string;
}

/** The slow starts behind one firing alert. */
export interface Episode {
  provider?: string;
  open: Set<string>;
  count: number;
  longestUs: number;
  /** It resolves then, unless the provider is starting again: Terraform relaunches it for each walk. */
  settledUs: number;
  ending: string;
  outcome?: Notice["outcome"];
}

export interface SlowInits {
  /** The longest finished API call under each open span. */
  calls: Map<string, LongestCall>;
  /** The finished phases of each open init. */
  phases: Map<string, EndedPhase[]>;
  episodes: Map<string, Episode>;
  /** The alert that each open, slow init belongs to. */
  keys: Map<string, string>;
  /** What each was waiting for as it became slow, for its span. Heartbeats have no say in it. */
  waits?: Map<string, Wait>;
}

export const startSlowInits = (): SlowInits => ({
  calls: new Map(),
  phases: new Map(),
  episodes: new Map(),
  keys: new Map(),
});

const nameOf = ({ provider = "(unknown)", alias }: AlertDetails): string => (alias ? `${provider}.${alias}` : provider);

/** Launch and schema are the binary's doing, whichever alias it was started for. */
function keyOf(details: AlertDetails): string {
  const shared = details.phase === "launch" || details.phase === "schema";
  return `slow_provider_init:${nameOf(shared ? { provider: details.provider } : details)}`;
}

function join(ledger: Ledger, state: SlowInits, finding: AlertFinding): string {
  const key = keyOf(finding.details);
  fire(ledger, key, finding);
  if (ledger.alerts.get(key)?.status === "firing" && !state.episodes.has(key)) {
    const { provider } = finding.details;
    state.episodes.set(key, { provider, open: new Set(), count: 0, longestUs: 0, settledUs: 0, ending: "" });
  }
  return key;
}

const waitClause = (wait: Wait | undefined): string => (wait ? `, ${describeWait(wait)}` : "");

export function inspectInits(
  ledger: Ledger,
  state: SlowInits,
  work: OpenWork,
  nowUs: number,
  cause: InspectionTrigger,
): void {
  for (const { spanId, provider, alias, guessed, phase, startUs, call } of work.inits) {
    // A launch that is never named is a provisioner's, or in a log that does not show its end either.
    if (provider === undefined) continue;
    const thresholdMs = slowInitMsOf(ledger.thresholds, provider);
    const firedUs = startUs + thresholdMs * 1000;
    if (nowUs < firedUs) continue;
    const wait = state.waits?.get(spanId) ?? work.waitOf(spanId, firedUs);
    if (wait && cause === "event") state.waits = (state.waits ?? new Map()).set(spanId, wait);
    if (state.keys.has(spanId)) continue;
    const details = {
      provider,
      alias: textOf(alias),
      phase,
      call: call?.inferred ? undefined : call?.name,
      ...(wait && { waitingFor: wait }),
      thresholdMs,
    };
    const waiting = call ? `, ${call.inferred ? "probably " : ""}waiting on ${call.name}` : "";
    const doubt = guessed ? ". The configuration is inferred from the order of the starts" : "";
    const summary = `Provider ${nameOf(details)} is not ready after ${formatDuration(thresholdMs)}: in ${phase}${waiting}${waitClause(wait)}${doubt}`;
    const key = join(ledger, state, { kind: "slow_provider_init", spanId, firedUs, summary, details });
    state.keys.set(spanId, key);
    state.episodes.get(key)?.open.add(spanId);
  }
  for (const [key, episode] of state.episodes) {
    if (episode.open.size > 0 || nowUs < episode.settledUs) continue;
    if (!work.inits.some((init) => init.provider === episode.provider)) settle(ledger, state, key, nowUs);
  }
}

function settle(ledger: Ledger, state: SlowInits, key: string, nowUs: number): void {
  const episode = state.episodes.get(key);
  if (!episode) return;
  state.episodes.delete(key);
  const repeats =
    episode.count > 1 ? ` (${episode.count} slow starts, the longest ${formatDuration(episode.longestUs / 1000)})` : "";
  resolve(ledger, key, nowUs, episode.ending + repeats, episode.outcome);
}

export function finishInits(ledger: Ledger, state: SlowInits, span: Span): void {
  const longest =
    span.type === "http" ? { name: span.name, us: span.endUs - span.startUs } : state.calls.get(span.spanId);
  state.calls.delete(span.spanId);
  const parent = span.parentSpanId ?? "";
  if (span.type === "http" || span.type === "rpc") {
    if (longest && longest.us > (state.calls.get(parent)?.us ?? -1)) state.calls.set(parent, longest);
  } else if (span.type === "provider_phase") {
    const phase = span.attributes["terraform.provider.phase"];
    state.phases.set(parent, [
      ...(state.phases.get(parent) ?? []),
      { phase, startUs: span.startUs, call: longest?.name },
    ]);
  } else if (span.type === "provider_init") {
    finishInit(ledger, state, span);
  } else if (span.type === "run") {
    for (const [key, episode] of state.episodes) if (episode.count > 0) settle(ledger, state, key, span.endUs);
  }
}

function finishInit(ledger: Ledger, state: SlowInits, span: Span): void {
  const phases = state.phases.get(span.spanId) ?? [];
  state.phases.delete(span.spanId);
  let key = state.keys.get(span.spanId);
  state.keys.delete(span.spanId);
  const wait = state.waits?.get(span.spanId);
  state.waits?.delete(span.spanId);

  const provider = textOf(span.attributes["terraform.provider"]);
  const thresholdMs = slowInitMsOf(ledger.thresholds, provider);
  const firedUs = span.startUs + thresholdMs * 1000;
  const tookUs = span.endUs - span.startUs;
  const alias = textOf(span.attributes["terraform.provider.alias"]);
  const ending = `Provider ${nameOf({ provider, alias })} ${endingOf(span, "was ready")} after ${formatDuration(tookUs / 1000)}`;

  if (span.endUs >= firedUs) {
    const { phase, call } =
      phases.sort((a, b) => a.startUs - b.startUs).findLast((each) => each.startUs <= firedUs) ?? {};
    const summary = `${ending}${phase ? `: slow in ${phase}` : ""}${call ? `, waiting on ${call}` : ""}${waitClause(wait)}`;
    const details = { provider, alias, phase, call, ...(wait && { waitingFor: wait }), thresholdMs };
    const finding: AlertFinding = { kind: "slow_provider_init", spanId: span.spanId, firedUs, summary, details };
    mark(span, finding);
    key ??= join(ledger, state, finding);
  }

  const episode = key === undefined ? undefined : state.episodes.get(key);
  if (!episode) return;
  episode.open.delete(span.spanId);
  episode.count += 1;
  episode.longestUs = Math.max(episode.longestUs, tookUs);
  episode.settledUs = span.endUs + thresholdMs * 1000;
  episode.ending = ending;
  episode.outcome = noticeOutcome(span);
}
