import { displayName, moduleOf, parseName } from "@tfwalk/log/names";
import { changesResources } from "@tfwalk/model";
import { noteSent } from "../graph/critical-path.ts";
import type { Walk } from "../graph/state.ts";
import { sendInit } from "../provider/init.ts";
import { endCallsOf } from "../provider/rpc.ts";
import { triggersActions } from "../provider/uses.ts";
import { noteFailure } from "../run/facts.ts";
import { extendTo, markInferred, send } from "../run/open-span.ts";
import type { Assembly } from "../state.ts";
import { withCause } from "./causes.ts";
import { queuedUs } from "./queueing.ts";
import type { Vertex } from "./state.ts";

export function actionOf(walk: Walk, vertex: Vertex): Vertex["action"] {
  if (parseName(vertex.name).destroys && changesResources(walk.name)) return "delete";
  const { does } = parseName(vertex.name);
  if (does) return does === "list" || changesResources(walk.name) ? does : undefined;
  if (vertex.isData) return "read";
  return changesResources(walk.name) || vertex.action === "import" ? vertex.action : undefined;
}

/** The saving of the state, its own or another's, is no part of a resource's work. */
function fitToOwnWork(vertex: Vertex, workUs: number, endUs: number): void {
  const { span, writtenUs } = vertex;
  span.startUs = Math.min(vertex.unblockedUs ?? workUs, span.startUs);
  extendTo(span, writtenUs !== undefined ? Math.max(span.startUs, Math.min(writtenUs, endUs)) : endUs);
  const savingMs = Math.round((endUs - span.endUs) / 1000);
  if (savingMs > 0) span.attributes["terraform.saving_ms"] = savingMs;
}

export function sendVertex(assembly: Assembly, walk: Walk, vertex: Vertex): void {
  const { span } = vertex;
  const { attributes } = span;
  const endUs = vertex.endedUs ?? assembly.clock.nowUs;
  const workUs = vertex.admittedUs ?? endUs;
  endCallsOf(assembly, walk, vertex);
  for (const init of vertex.inits) sendInit(assembly, init);
  fitToOwnWork(vertex, workUs, endUs);
  if (span.error) span.error = withCause(walk, span.error);
  if (vertex.failedAs) {
    span.error ||= vertex.failedAs;
    noteFailure(assembly.run, span.error);
  }

  attributes["terraform.vertex.kind"] = vertex.kind;
  attributes["terraform.outcome"] = vertex.outcome;
  attributes["terraform.queued_ms"] = Math.round(queuedUs(assembly, vertex) / 1000);
  if (displayName(vertex.name) !== vertex.name) attributes["terraform.vertex.name"] = vertex.name;
  const simulated = vertex.admittedUs !== undefined && vertex.admittedUs > vertex.enteredUs && !vertex.expanded;
  if (vertex.startInferred || (simulated && !(vertex.proven && vertex.hasVisitLine))) markInferred(span);

  const isResource = vertex.kind === "resource";
  const action = isResource ? actionOf(walk, vertex) : undefined;
  if (isResource) {
    const module = moduleOf(vertex.address);
    attributes["terraform.address"] = vertex.address;
    attributes["terraform.resource.type"] = vertex.resourceType ?? "";
    if (module) attributes["terraform.module"] = module;
    if (action) attributes["terraform.action"] = action;
    const trigger = assembly.triggers?.get(vertex.address);
    if (trigger) attributes["terraform.replace_triggered_by"] = trigger;
    if (changesResources(walk.name) && triggersActions(assembly.providers, vertex))
      attributes["terraform.triggers_actions"] = true;
  }
  const source = vertex.resourceType === undefined ? undefined : assembly.sources.get(vertex.block);
  if (source) {
    attributes["code.file.path"] = source.file;
    attributes["code.line.number"] = source.line;
  }
  if (vertex.uses && (isResource || vertex.kind === "provider")) {
    attributes["terraform.provider"] = vertex.uses.type;
    if (vertex.uses.alias) attributes["terraform.provider.alias"] = vertex.uses.alias;
  }

  const changed = isResource && changesResources(walk.name) && (action ? action !== "read" : vertex.applied);
  const sent = send(assembly, span, changed);
  if (vertex.after && vertex.after.length > 0) sent.after = vertex.after;
  noteSent(walk.graph, sent, assembly.clock.coarse);
  if (isResource || vertex.kind === "provider") {
    sent.links = vertex.upstream?.links.map(({ spanId }) => ({ traceId: assembly.spans.traceId, spanId })) ?? [];
  }
}
