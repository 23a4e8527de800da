// No line of a provider call has an address. A call belongs to the vertex of its type whose step it fills best.
import type { Stage } from "@tfwalk/tflog";
import type { ProviderPhase } from "./open-work.ts";
import { isAtWork } from "./slots.ts";
import type { Assembly, Init, Rpc, Vertex } from "./state.ts";
import { timingOf } from "./timing.ts";

const STAGES = new Map<string, Stage>([
  ["UpgradeResourceState", "upgrade"],
  ["ReadResource", "refresh"],
  ["PlanResourceChange", "plan"],
  ["ValidateResourceConfig", "plan"],
  ["ValidateResourceTypeConfig", "plan"],
  ["ValidateDataSourceConfig", "plan"],
  ["ValidateDataResourceConfig", "plan"],
  ["ReadDataSource", "read"],
  ["OpenEphemeralResource", "read"],
  ["ApplyResourceChange", "apply"],
]);

/** Protocol 5 and 6 name these differently. */
export const SETUP_PHASES = new Map<string, ProviderPhase>([
  ["GetProviderSchema", "schema"],
  ["GetSchema", "schema"],
  ["GetResourceIdentitySchemas", "schema"],
  ["GetMetadata", "schema"],
  ["PrepareProviderConfig", "validate"],
  ["ValidateProviderConfig", "validate"],
  ["Configure", "configure"],
  ["ConfigureProvider", "configure"],
]);

export interface Match {
  vertex: Vertex;
  certain: boolean;
}

/** How much of the vertex's step the call leaves unfilled, or nothing if it cannot be that vertex's. */
function gapOf(run: Assembly, rpc: Rpc, vertex: Vertex, endUs: number): number | undefined {
  if (vertex.resourceType !== rpc.resourceType || vertex.admittedUs === undefined || vertex.expanded) return undefined;
  const { startSlackUs, endSlackUs, callSettleUs } = timingOf(run);
  const { startUs, name } = rpc.span;
  const stage = STAGES.get(name);
  let window: { startUs: number; endUs?: number } | undefined;
  for (const candidate of vertex.windows) {
    if (candidate.stage === stage && candidate.startUs <= startUs + startSlackUs) window = candidate;
  }
  // Versions that announce a stage always do, so without its line the vertex made no such call.
  const announced = stage === "apply" ? vertex.typed : !run.coarse && (stage === "refresh" || stage === "read");
  if (!window && announced && !vertex.startInferred) return undefined;
  window ??= { startUs: vertex.admittedUs, endUs: vertex.endedUs };
  const endGap = Math.min((window.endUs ?? Number.POSITIVE_INFINITY) - endUs, callSettleUs);
  const startGap = startUs - window.startUs;
  return startGap < -startSlackUs || endGap < -endSlackUs ? undefined : startGap + endGap;
}

/** `endUs` is when the call ended, or the present if it is open. */
export function matchVertex(run: Assembly, rpc: Rpc, endUs: number): Match | undefined {
  const { walk } = run;
  if (!walk || rpc.resourceType === undefined) return undefined;
  const { endSlackUs, tieUs } = timingOf(run);
  let best: Vertex | undefined;
  let spent: Vertex | undefined;
  let bestGap = Number.POSITIVE_INFINITY;
  let secondGap = Number.POSITIVE_INFINITY;
  let candidates = 0;
  const consider = (vertex: Vertex): void => {
    const gap = gapOf(run, rpc, vertex, endUs);
    if (gap === undefined) return;
    candidates++;
    if (vertex.matchedMethods.includes(rpc.span.name)) {
      spent = vertex;
    } else if (gap < bestGap) {
      [best, bestGap, secondGap] = [vertex, gap, bestGap];
    } else {
      secondGap = Math.min(secondGap, gap);
    }
  };
  const { items, head } = walk.settling;
  for (let at = items.length - 1; at >= head; at--) {
    const vertex = items[at] as Vertex;
    if ((vertex.endedUs ?? 0) < endUs - endSlackUs) break;
    consider(vertex);
  }
  for (const vertex of walk.working) if (isAtWork(vertex)) consider(vertex);

  // A replacement is planned twice, so a lone candidate may have a second call of one method.
  const vertex = best ?? (candidates === 1 ? spent : undefined);
  if (!vertex || secondGap - bestGap < tieUs) return undefined;
  return { vertex, certain: candidates === 1 };
}

/** The init that a schema, validate or configure call belongs to: by its end, as aliases start within moments. */
export function matchInit(run: Assembly, rpc: Rpc, phase: ProviderPhase, endUs: number): Init | undefined {
  const { startSlackUs, endSlackUs, callSettleUs } = timingOf(run);
  const { startUs } = rpc.span;
  const possible = run.inits.filter((init) => {
    const overUs = init.vertex ? (init.endedUs ?? Number.POSITIVE_INFINITY) : Number.POSITIVE_INFINITY;
    const taken = phase !== "schema" && init.matchedMethods.includes(phase);
    return (
      init.launchedUs !== undefined &&
      init.span.startUs <= startUs + startSlackUs &&
      overUs >= endUs - endSlackUs &&
      !taken
    );
  });
  const ofProvider = possible.filter((init) => init.provider === rpc.provider);
  const gap = (init: Init): number =>
    phase === "configure" && init.vertex
      ? Math.min((init.endedUs ?? Number.POSITIVE_INFINITY) - endUs, callSettleUs)
      : Math.abs(startUs - (init.phases[phase]?.startUs ?? init.launchedUs ?? 0));
  // In a JSON log a provider goes by the name that it gives itself, which need not be its binary's.
  const known = ofProvider.length > 0 || run.inits.some((init) => init.provider === rpc.provider);
  return (known ? ofProvider : possible).sort((a, b) => gap(a) - gap(b))[0];
}
