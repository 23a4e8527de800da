// Below trace level a provider may log nothing of its start. Then only what the walk does next tells how long it took.

import { changesResources } from "@tfwalk/model";
import { markInferred } from "../run/open-span.ts";
import type { Assembly } from "../state.ts";
import { isLaunchOnly, LONGEST_UNLOGGED_SCHEMA_US, noteExited, phaseOf } from "./init.ts";
import type { Init } from "./state.ts";

const SILENT_US = 1e6;

/** The providers that the walk can be waiting for: those with a process and no work yet, if no other work is open. */
function awaitedInits({ walk, run, clock, providers }: Assembly, nowUs: number): Init[] {
  if (!walk || run.level !== "debug" || clock.coarse || walk.vertices.hasEndLines) return [];
  if (nowUs - walk.lastEventUs < SILENT_US) return [];
  // A data source that is read in an apply logs nothing either.
  const isData = (block: string): boolean => /(?:^|\.)data\./.test(block);
  if (changesResources(walk.name) ? [...providers.uses.keys()].some(isData) : walk.name !== "plan") return [];
  // One that has no process, as the built-in provider, never shows that it is done.
  for (const { aliasesInUse, inUse, launched, live } of walk.processes.values())
    if ((aliasesInUse || inUse) && (live > 0 || launched === 0)) return [];
  return providers.inits.filter(
    (init) => init.inWalk && !init.vertex && init.launchedUs !== undefined && init.endedUs === undefined,
  );
}

/** The first work of a provider waits for its schema and its configuring. No phase is given, as either may be slow. */
export function endSilentStart(assembly: Assembly, provider: string, timeUs: number): void {
  const init = awaitedInits(assembly, timeUs).findLast((each) => each.provider === provider);
  if (init) init.lastActivityUs = timeUs;
}

/** The start in which the log ends. Of several providers, any one may be holding up the work of the others. */
export function stuckStart(assembly: Assembly, timeUs: number): Init | undefined {
  const inits = assembly.run.ended && assembly.run.failure === undefined ? awaitedInits(assembly, timeUs) : [];
  const init = inits.at(-1);
  return inits.every(({ provider }) => provider === init?.provider) ? init : undefined;
}

/** Some versions log no exit at info level. Schemas are loaded one after another, so the next launch ends each. */
export function endUnloggedSchema(assembly: Assembly, timeUs: number): void {
  const { inits, exited } = assembly.providers;
  const init = inits.at(-1);
  if (!init?.provider || init.launchedUs === undefined || init.endedUs !== undefined) return;
  if (!isLaunchOnly(assembly, init) || init.inWalk || exited.has(init.provider)) return;
  noteExited(assembly, init.provider);
  if (timeUs - init.launchedUs >= LONGEST_UNLOGGED_SCHEMA_US) return;
  markInferred(phaseOf(assembly, init, "schema", init.launchedUs));
  init.endedUs = timeUs;
}
