// What each line of a provider, or about one, does.

import type { EventOf } from "@tfwalk/log";
import { CALL_STAGES } from "@tfwalk/log/vocabulary";
import { ignoreLaterKind } from "@tfwalk/model";
import { noteWalkWentOn } from "../backend/saves.ts";
import { endWalk } from "../graph/end-walk.ts";
import { noteLaunchPrepared, noteProcessLeft } from "../graph/processes.ts";
import { noteProviderExit } from "../run/crashes.ts";
import { deferRendering } from "../run/steps.ts";
import type { Assembly } from "../state.ts";
import { noteImportCall } from "../vertex/details.ts";
import { cutOffProvider } from "../vertex/unfinished.ts";
import { isStale } from "./configured.ts";
import { endHttp, noteHttp, notePoll, openHttp } from "./http.ts";
import {
  endLooseInits,
  launch,
  launched,
  markInitCall,
  noteExited,
  prepareLaunch,
  providerNamed,
  providerReady,
} from "./init.ts";
import { endRpc, failRpc, inferRpc, openRpc } from "./rpc.ts";
import { endUnloggedSchema } from "./silent-start.ts";
import type { Rpc } from "./state.ts";

export type ProviderEvent = EventOf<
  | "rpc"
  | "rpc_end"
  | "rpc_error"
  | "http"
  | "http_end"
  | "http_note"
  | "poll"
  | "launch_prepare"
  | "launch"
  | "launched"
  | "provider_ready"
  | "provider_named"
  | "core_call"
  | "provider_exit"
>;

function rpcOf(assembly: Assembly, event: EventOf<"http">): Rpc | undefined {
  const { rpcMethod: method, provider, resourceType } = event;
  const id = isStale(assembly, event) ? undefined : event.rpc;
  const known = id === undefined ? undefined : assembly.providers.rpcs.get(id);
  return known ?? (id && method ? inferRpc(assembly, { id, method, provider, resourceType }, event.t) : undefined);
}

function leave(assembly: Assembly, event: EventOf<"provider_exit">): void {
  const { provider, error, t } = event;
  const { walk } = assembly;
  noteProviderExit(assembly, event);
  if (provider) endLooseInits(assembly, provider, t, error);
  if (provider) noteExited(assembly, provider);
  noteWalkWentOn(assembly, t);
  deferRendering(assembly, t);
  if (walk) noteProcessLeft(walk, provider, t);
  if (walk && error) cutOffProvider(walk, event);
}

export function applyToProviders(assembly: Assembly, event: ProviderEvent): void {
  switch (event.kind) {
    case "rpc":
      assembly.providers.sawRpc = true;
      openRpc(assembly, event, event.t);
      if (assembly.walk && CALL_STAGES.get(event.method) === "import") noteImportCall(assembly, assembly.walk, event);
      break;
    case "rpc_end": {
      const rpc = assembly.providers.rpcs.get(event.id);
      if (rpc) endRpc(assembly, rpc, event.t);
      break;
    }
    case "rpc_error":
      failRpc(assembly, event);
      break;
    case "http":
      // The walk with which a command finds its modules has no last line.
      if (event.backend && assembly.walk?.name === "init") endWalk(assembly, false);
      openHttp(assembly, event, rpcOf(assembly, event));
      break;
    case "http_end":
      endHttp(assembly, event, (lost) => rpcOf(assembly, lost));
      break;
    case "http_note":
      noteHttp(assembly, event);
      break;
    case "poll":
      notePoll(assembly, event);
      break;
    case "launch_prepare":
      // Schemas are loaded straight after this walk, with no line between.
      if (assembly.walk?.name === "init") endWalk(assembly, false);
      if (assembly.walk) noteLaunchPrepared(assembly.walk);
      endUnloggedSchema(assembly, event.t);
      prepareLaunch(assembly, event.t);
      break;
    case "launch":
      assembly.providers.sawLaunch = true;
      launch(assembly, event);
      break;
    case "launched":
      launched(assembly, event);
      break;
    case "provider_ready":
      providerReady(assembly, event);
      break;
    case "provider_named":
      providerNamed(assembly, event);
      break;
    case "core_call":
      markInitCall(assembly, event.call, event.t);
      break;
    case "provider_exit":
      leave(assembly, event);
      break;
    default:
      ignoreLaterKind(event);
  }
}
