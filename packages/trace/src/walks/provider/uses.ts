// Which provider a resource has.

import type { EventOf } from "@tfwalk/log";
import { moduleOf, type ParsedName, type ProviderName, parseName } from "@tfwalk/log/names";
import { LIMITS } from "../limits.ts";
import type { Providers } from "./state.ts";

/** It has no process, and logs no calls. */
export const BUILT_IN_PROVIDER = "terraform";

export function noteProviderUse({ uses }: Providers, event: EventOf<"uses">): void {
  const { provider } = parseName(event.provider);
  const module = moduleOf(event.provider);
  if (provider) uses.set(parseName(event.name).block, module ? { ...provider, module } : provider);
}

export function noteTrigger(providers: Providers, { name }: EventOf<"triggers">): void {
  providers.triggering ??= new Set();
  if (providers.triggering.size < LIMITS.sources) providers.triggering.add(parseName(name).block);
}

export const triggersActions = ({ triggering }: Providers, { block }: Pick<ParsedName, "block">): boolean =>
  triggering?.has(block) === true;

export const providerOf = (
  { uses }: Providers,
  { block, resourceType, impliedProvider, provider }: ParsedName,
): ProviderName | undefined => (resourceType ? (uses.get(block) ?? impliedProvider) : provider);

/** Tells apart the blocks that configure one provider, each of which has a process. */
export const configurationOf = (provider: ProviderName | undefined): string =>
  [provider?.module, provider?.alias].filter(Boolean).join(" ");
