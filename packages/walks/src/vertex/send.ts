import { changesResources } from "@tfwalk/model";
import { displayName, moduleOf, parseName } from "@tfwalk/tflog/names";
import { noteSent } from "../graph/critical-path.ts";
import type { Walk } from "../graph/state.ts";
import { sendInit } from "../provider/init.ts";
import { endCallsOf } from "../provider/rpc.ts";
import { extendTo, markInferred, send } from "../run/open-span.ts";
import type { Assembly } from "../state.ts";
import type { Vertex } from "./state.ts";

function actionOf(walk: Walk, vertex: Vertex): Vertex["action"] {
  if (parseName(vertex.name).destroys && changesResources(walk.name)) return "delete";
  return vertex.isData ? "read" : changesResources(walk.name) ? vertex.action : undefined;
}

export function sendVertex(assembly: Assembly, walk: Walk, vertex: Vertex): void {
  const { span } = vertex;
  const { attributes } = span;
  const endUs = vertex.endedUs ?? assembly.clock.nowUs;
  const workUs = vertex.admittedUs ?? endUs;
  endCallsOf(assembly, walk, vertex);
  for (const init of vertex.inits) sendInit(assembly, init);
  span.startUs = Math.min(workUs, span.startUs);
  extendTo(span, endUs);

  const readyUs = vertex.upstream?.links[0]?.endUs ?? (vertex.expander ?? vertex).enteredUs;
  attributes["terraform.vertex.kind"] = vertex.kind;
  attributes["terraform.outcome"] = vertex.outcome;
  attributes["terraform.queued_ms"] =
    vertex.outcome === "skipped" ? 0 : Math.max(0, Math.round((workUs - readyUs) / 1000));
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
