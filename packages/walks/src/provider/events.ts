// What each line of a provider, or about one, does.

import { ignoreLaterKind } from "@tfwalk/model";
import type { EventOf } from "@tfwalk/tflog";
import { parseName } from "@tfwalk/tflog/names";
import { endWalk, noteProviderLeft } from "../graph/walk.ts";
import { noteProviderExit } from "../run/crashes.ts";
import type { Assembly } from "../state.ts";
import { endHttp, noteHttp, notePoll, openHttp } from "./http.ts";
import { endLooseInits, launch, launched, markInitCall, prepareLaunch, providerReady } from "./init.ts";
import { endRpc, failRpc, inferRpc, openRpc } from "./rpc.ts";
import type { Providers } from "./state.ts";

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
  | "core_call"
  | "provider_exit"
>;

function beginRequest(assembly: Assembly, event: EventOf<"http">): void {
  const { rpc: id, rpcMethod: method, provider, resourceType } = event;
  const known = id === undefined ? undefined : assembly.providers.rpcs.get(id);
  openHttp(
    assembly,
    event,
    known ?? (id && method ? inferRpc(assembly, { id, method, provider, resourceType }, event.t) : undefined),
  );
}

export function applyToProviders(assembly: Assembly, event: ProviderEvent): void {
  switch (event.kind) {
    case "rpc":
      openRpc(assembly, event, event.t);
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
      beginRequest(assembly, event);
      break;
    case "http_end":
      endHttp(assembly, event);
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
    case "core_call":
      markInitCall(assembly, event.call, event.t);
      break;
    case "provider_exit":
      noteProviderExit(assembly, event);
      if (event.provider) endLooseInits(assembly, event.provider, event.t);
      if (assembly.walk) noteProviderLeft(assembly.walk, Boolean(event.provider));
      break;
    default:
      ignoreLaterKind(event);
  }
}

export function noteProviderUse({ uses }: Providers, event: EventOf<"uses">): void {
  const { provider } = parseName(event.provider);
  if (provider) uses.set(parseName(event.name).block, provider);
}
