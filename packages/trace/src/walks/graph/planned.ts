// The graph that an apply of this plan would walk, cut down to its changes and providers.
import type { EventOf } from "@tfwalk/log";
import { displayName, parseName } from "@tfwalk/log/names";
import type { PlannedStep } from "@tfwalk/model";
import { LIMITS } from "../limits.ts";
import { providerOf } from "../provider/uses.ts";
import type { Assembly } from "../state.ts";
import type { Planned } from "./state.ts";

export function notePlanned(assembly: Assembly, event: EventOf<"planned" | "planned_edges">): void {
  assembly.planned ??= { actions: new Map(), dependencies: new Map(), names: 0 };
  const { planned } = assembly;
  planned.names += event.kind === "planned" ? 1 : event.rows.flat().length;
  if (planned.names > LIMITS.plannedNames) return;
  if (event.kind === "planned") {
    if (event.address && event.action) planned.actions.set(event.address, event.action);
    return;
  }
  for (const [name = "", ...dependencies] of event.rows)
    planned.dependencies.set(name, [...(planned.dependencies.get(name) ?? []), ...dependencies]);
}

function stepOf({ providers }: Assembly, { actions }: Planned, name: string): Omit<PlannedStep, "after"> | undefined {
  const parsed = parseName(name);
  if (parsed.provider) return parsed.role ? undefined : { name: displayName(name), provider: parsed.provider.type };
  if (!parsed.resourceType || parsed.forBlock) return undefined;
  // Terraform only drops a data source from the state.
  if (parsed.destroys && parsed.isData) return undefined;
  const action = parsed.destroys ? "delete" : parsed.suffix ? undefined : actions.get(parsed.address);
  return action && { name: parsed.address, action, provider: providerOf(providers, parsed)?.type };
}

export interface PlannedGraph {
  /** Each comes after those that it waits for. */
  steps: PlannedStep[];
  /** The name of each step's vertex. */
  vertices: string[];
}

/** Nothing, if the log has no whole graph, or one past the limit. */
export function plannedGraph(
  assembly: Assembly,
  graph: ReadonlyMap<string, string[]> | undefined = assembly.planned?.dependencies,
): PlannedGraph | undefined {
  const { planned } = assembly;
  if (!planned || !graph || planned.names > LIMITS.plannedNames) return undefined;
  if (planned.actions.size > 0 && graph.size === 0) return undefined;
  const vertices: string[] = [];
  const steps: PlannedStep[] = [];
  /** The step that a vertex is, or that stands for all that it waits for. `null` while it is being worked out. */
  const indexes = new Map<string, number | undefined | null>();
  const stack = [...graph.keys()];
  for (let name = stack.at(-1); name !== undefined; name = stack.at(-1)) {
    const dependencies = graph.get(name) ?? [];
    if (!indexes.has(name)) {
      indexes.set(name, null);
      for (const dependency of dependencies) if (!indexes.has(dependency)) stack.push(dependency);
      continue;
    }
    stack.pop();
    if (indexes.get(name) !== null) continue;
    const after = [...new Set(dependencies.flatMap((dependency) => indexes.get(dependency) ?? []))];
    // Where many wait for many, one step between them keeps the edges few.
    const step = stepOf(assembly, planned, name) ?? (after.length > 1 ? { name: "" } : undefined);
    if (step) vertices.push(name);
    indexes.set(name, step ? steps.push({ ...step, after }) - 1 : after[0]);
  }
  return steps.length <= LIMITS.plannedSteps ? { steps, vertices } : undefined;
}
