// Remedies for findings whose own rule has none, from what the provider said and what is known of it.

import { asSource, declaredAt } from "../measure/source.ts";
import { providerOf, typeOf } from "../measure/totals.ts";
import type { Quote, Remedy, Source, WaitedFor } from "../report-types.ts";
import { advise, type Candidate, type Evidence } from "../rules/rule.ts";
import type { FactsOf, RuleId } from "../rules/rules.ts";
import { verbOf } from "../rules/shared/activity.ts";
import { nameOf, type TreeSpan } from "../run/span-tree.ts";

/** A change without a `savingMs` mends a failure. */
type Found = { remedy: Remedy; subject?: string; savingMs?: number; source?: Source } | undefined;
type Finder = (evidence: Evidence, found: Candidate, span: TreeSpan, quote?: Quote) => Found;

const factsOf = <Id extends RuleId>(id: Id, { rule, facts }: Candidate) =>
  rule.id === id ? (facts as FactsOf<Id>) : undefined;

const CONNECTION_FAILURES = [
  ["refused", /refused/i],
  ["unreachable", /timeout|timed out|no route|unreachable|no such host/i],
  ["login", /authenticat|\b401\b/i],
] as const;

const connection: Finder = ({ configuration }, { rule }, span, quote) => {
  // In a run that went on, the host was only slow to start.
  if (
    quote?.speaker !== "provisioner" ||
    quote.ambiguous ||
    !["failure", "unfinished", "interrupted"].includes(rule.kind)
  )
    return undefined;
  const { block } = nameOf(span);
  const failure = CONNECTION_FAILURES.find(([, words]) => words.test(quote.text))?.[0] ?? "other";
  const place = configuration?.fileLineOfArgument(block, "connection");
  return { remedy: { id: "fix_connection", block, failure }, subject: block, source: place && asSource(place) };
};

const GETTING_CREDENTIALS =
  /\b(?:retriev|fetch|load|refresh|request|obtain|resolv|gett)ing\b.{0,30}\b(?:credential|token)/i;

const credentials: Finder = ({ configuration }, found, span, quote) => {
  // A helper that was seen has a finding of its own, with the same advice.
  if ((found.facts as { waitedFor?: WaitedFor }).waitedFor?.on === "process") return undefined;
  const provider = providerOf(span);
  const stall = factsOf("shared_stall", found);
  const isBeforeCalls = stall?.beforeFirstCall && !stall.inCalls;
  // A resource may itself be a credential, but a provider's start is about none.
  const saidSo =
    found.rule.id === "provider_init" && quote?.place === "before_silence" && GETTING_CREDENTIALS.test(quote.text);
  if (!isBeforeCalls && !saidSo) return undefined;
  const exec = configuration?.fileLineOfArgument(`provider.${provider}`, "exec");
  return {
    remedy: { id: "speed_up_credentials", provider, helper: exec ? "named" : saidSo ? "likely" : "possible" },
    subject: provider,
    savingMs: saidSo ? quote.ms : found.stakeMs,
    source: exec ? asSource(exec) : declaredAt(configuration, `provider.${provider}`),
  };
};

const rateLimit: Finder = (_, { rule, stakeMs }, span, quote) =>
  quote &&
  ["slow_resource", "shared_stall"].includes(rule.id) &&
  /rate.?limit.{0,30}\b(?:reached|exceeded|hit)|rate exceeded|too many requests/i.test(quote.text)
    ? { remedy: { id: "raise_rate_limit", provider: providerOf(span) }, savingMs: Math.min(stakeMs, quote.ms) }
    : undefined;

/** Providers that by default make one request at a time and sleep after each write, and the argument that sets how long. */
const WRITE_DELAYS = new Map([["github", { argument: "write_delay_ms", defaultMs: 1000 }]]);

const writeDelay: Finder = ({ run, configuration }, found, span) => {
  const facts = factsOf("limited_concurrency", found);
  const delay = facts && WRITE_DELAYS.get(facts.provider);
  if (!facts || !delay || facts.doubtful || facts.waitedIn === "provisioners") return undefined;
  const { provider, resources, beatMs } = facts;
  const writes = ["create", "update", "delete", "apply"].includes(verbOf(run, span));
  // Whoever wrote the argument has chosen already.
  const isSet = configuration?.fileLineOfArgument(`provider.${provider}`, delay.argument);
  if (!writes || isSet || beatMs < delay.defaultMs * 0.95) return undefined;
  return {
    remedy: { id: "lower_write_delay", provider, ...delay },
    subject: provider,
    savingMs: (resources - 1) * delay.defaultMs,
    source: declaredAt(configuration, `provider.${provider}`),
  };
};

/** Providers whose client limits its own rate, with no known setting for that. */
const FIXED_RATES = new Set(["kubernetes"]);

const concurrencyLimit: Finder = ({ configuration }, found, span) => {
  const facts = factsOf("limited_concurrency", found);
  if (!facts || facts.doubtful) return undefined;
  const { provider, waitedIn, liftedSavingMs } = facts;
  if (waitedIn === "unknown" || (waitedIn === "provider" && FIXED_RATES.has(provider))) return undefined;
  // Such a provider would go on making one request at a time, whatever its API took.
  if (WRITE_DELAYS.has(provider) && waitedIn !== "provisioners") return undefined;
  return {
    remedy: { id: "raise_concurrency_limit", provider, waitedIn },
    subject: waitedIn === "provisioners" || waitedIn === "programs" ? nameOf(span).block : provider,
    savingMs: liftedSavingMs,
    source: waitedIn === "provider" ? declaredAt(configuration, `provider.${provider}`) : undefined,
  };
};

/** Resources that by default wait until what they made is ready, and the argument that turns that off. */
const READINESS_WAITS = [
  [/^helm_release$/, "wait"],
  [/^kubernetes_(?:deployment|stateful_set|daemonset|daemon_set)(?:_v1)?$/, "wait_for_rollout"],
  [/^aws_cloudfront_distribution$/, "wait_for_deployment"],
] as const;

const readinessWait: Finder = ({ configuration }, found, span) => {
  const facts = factsOf("slow_resource", found);
  const argument = READINESS_WAITS.find(([type]) => type.test(typeOf(span) ?? ""))?.[1];
  if (!facts || !argument || facts.oneOf || facts.lost || !["create", "update"].includes(facts.verb)) return undefined;
  const { block } = nameOf(span);
  // Whoever wrote the argument has chosen already.
  if (configuration?.fileLineOfArgument(block, argument)) return undefined;
  if (facts.work && !["polling", "waiter", "unknown"].includes(facts.work.in)) return undefined;
  const savingMs = found.gainMs ?? found.stakeMs;
  return { remedy: { id: "skip_readiness_wait", block, argument }, subject: block, savingMs };
};

/** A resource's own pages, such as of its rules or members, are not the user's to choose. */
const listing: Finder = (_, found, span) => {
  const work = factsOf("slow_resource", found)?.work;
  const { block, isData } = nameOf(span);
  if (work?.in !== "pages" || !isData) return undefined;
  const savingMs = Math.min(found.gainMs ?? Infinity, Math.round(work.ms * (1 - 1 / work.calls)));
  return { remedy: { id: "narrow_listing", block }, subject: block, savingMs };
};

const FINDERS = [listing, connection, credentials, rateLimit, writeDelay, concurrencyLimit, readinessWait];

export function withRemedy(evidence: Evidence, found: Candidate, quote?: Quote): Candidate {
  if (found.advice || !found.span) return found;
  for (const finder of FINDERS) {
    const { remedy, subject, savingMs, source } = finder(evidence, found, found.span, quote) ?? {};
    if (!remedy) continue;
    const advice =
      savingMs === undefined
        ? { id: remedy.id, subject, savingMs: 0 }
        : advise(remedy.id, Math.min(savingMs, found.stakeMs), subject);
    if (advice) return { ...found, advice, source: source ?? found.source, facts: { ...found.facts, remedy } };
  }
  return found;
}
