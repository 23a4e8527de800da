// What a span was doing.
import { type Action, changesResources, type Step } from "@tfwalk/model";
import { typeOf } from "../../measure/totals.ts";
import type { RunTree } from "../../run/run-tree.ts";
import {
  addressOf,
  isResource,
  isUnfinished,
  kindOf,
  oneOf,
  stepOf,
  type TreeSpan,
  textOf,
} from "../../run/span-tree.ts";
import { type Names, namesOf } from "./names.ts";

/** A resource's action, or else as much as its walk tells. */
export type Verb = Action | "work" | "apply" | "validate" | "plan" | "evaluate";

/** In a plan, these are only what is planned. */
const CHANGES: Action[] = ["create", "update", "delete", "invoke"];
const ACTIONS: Record<Action, true> = {
  create: true,
  update: true,
  delete: true,
  read: true,
  import: true,
  invoke: true,
  list: true,
};

export function verbOf(run: RunTree, span: TreeSpan): Verb {
  const walk = run.walks.find((each) => each.resources.includes(span))?.name;
  const action = textOf(span, "terraform.action");
  if (action && Object.hasOwn(ACTIONS, action) && (changesResources(walk) || !CHANGES.includes(action))) return action;
  if (walk === undefined || walk === "unknown") return "work";
  const destroys =
    textOf(run.span, "terraform.command") === "destroy" || textOf(run.span, "terraform.mode")?.includes("-destroy");
  if (walk === "destroy" || (walk === "apply" && destroys)) return "delete";
  if (walk === "apply" || walk === "validate") return walk;
  return isResource(span) ? "plan" : "evaluate";
}

export function resourceOf(span: TreeSpan): { address: string; oneOf?: Names } {
  const addresses = oneOf(span);
  return { address: addressOf(span), oneOf: addresses && namesOf(addresses) };
}

export function installOf(step: TreeSpan): { name: string; isProvider: boolean } {
  const isModule = stepOf(step) === "module_install";
  const name = textOf(step, isModule ? "terraform.module" : "terraform.provider");
  return { name: name ?? step.name.replace(/^install /, ""), isProvider: !isModule && name !== undefined };
}

export const askedFor = (prompt: TreeSpan): string => textOf(prompt, "terraform.variable") ?? "var.NAME";

export interface Activity {
  name: string;
  step?: Step;
  verb?: Verb;
  resource?: ReturnType<typeof resourceOf>;
  install?: ReturnType<typeof installOf>;
  variable?: string;
  /** The graph's transform, or the phase of a provider's start, that had not ended. */
  within?: string;
  resourceType?: string;
}

function stepActivity(span: TreeSpan): Activity {
  const step = stepOf(span);
  return {
    name: span.name,
    step,
    install: step === "module_install" || step === "provider_install" ? installOf(span) : undefined,
    variable: step === "variable_prompt" ? askedFor(span) : undefined,
    within: textOf(span, "terraform.graph.open_transform"),
  };
}

export function activityIn(run: RunTree, span: TreeSpan): Activity {
  const { name, type } = span;
  if (type === "step") return stepActivity(span);
  if (type === "rpc" || type === "http") return { name, resourceType: typeOf(span) };
  if (type !== "vertex" && type !== "provider_init") return { name };
  if (isResource(span)) return { name, verb: verbOf(run, span), resource: resourceOf(span) };
  if (type === "vertex" && kindOf(span) !== "provider") return { name, verb: "evaluate" };
  const init = span.children.find((child) => child.type === "provider_init") ?? span;
  return { name: init.name, within: init.children.findLast(isUnfinished)?.name };
}
