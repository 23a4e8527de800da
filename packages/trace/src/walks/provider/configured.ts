// When a provider is past being configured. Some keep the logger of that call, so that every later request claims to
// be part of it.

import type { EventOf } from "@tfwalk/log";
import { SETUP_PHASES } from "@tfwalk/log/vocabulary";
import type { Processes } from "../graph/state.ts";
import { LIMITS } from "../limits.ts";
import type { Assembly } from "../state.ts";
import type { Providers } from "./state.ts";
import { configurationOf } from "./uses.ts";

export function noteStale({ staleRpcs }: Providers, id: string): void {
  const [oldest] = staleRpcs.size >= LIMITS.staleCalls ? staleRpcs : [];
  if (oldest !== undefined) staleRpcs.delete(oldest);
  staleRpcs.add(id);
}

/**
 * One alias can be at work while another is still being configured, so each process needs an alias that is in use.
 * `alias` is empty for the default configuration, and absent where the log does not say.
 */
export function areAllInUse(
  { uses }: Providers,
  provider: string,
  processes: Processes,
  alias: string | undefined,
): boolean {
  const known = processes.aliasesInUse ?? [];
  const isNew = alias !== undefined && !known.includes(alias) && known.length < LIMITS.openInits;
  if (isNew) processes.aliasesInUse = [...known, alias];
  if (processes.launched === 0) return false;
  if (processes.launched <= (processes.aliasesInUse?.length ?? 1)) return true;
  // With OpenTofu's `for_each` an alias has several processes, which are all configured before any is used.
  const needed = isNew ? [...uses.values()].filter(({ type }) => type === provider) : [];
  return (
    needed.some((each) => each.alias) && needed.every((each) => processes.aliasesInUse?.includes(configurationOf(each)))
  );
}

export function isStale(assembly: Assembly, { rpc = "", rpcMethod = "", provider }: EventOf<"http">): boolean {
  if (!SETUP_PHASES.has(rpcMethod) || assembly.providers.rpcs.has(rpc)) return false;
  const inUse = assembly.walk?.processes.get(provider ?? "")?.inUse;
  return inUse || assembly.providers.staleRpcs.has(rpc);
}
