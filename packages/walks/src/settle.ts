import { sendHttp } from "./http.ts";
import { sendInit } from "./provider-init.ts";
import { peek, take } from "./queue.ts";
import { sendRpc } from "./rpc.ts";
import type { Assembly } from "./state.ts";
import { timingOf } from "./timing.ts";
import { sendVertex } from "./vertex-send.ts";

export function settleCalls(run: Assembly, nowUs: number): void {
  const callsBeforeUs = nowUs - timingOf(run).callSettleUs;
  for (let http = peek(run.failedHttps); http && http.span.endUs <= callsBeforeUs; http = peek(run.failedHttps)) {
    take(run.failedHttps);
    sendHttp(run, http);
  }
  for (let rpc = peek(run.endedRpcs); rpc && rpc.span.endUs <= callsBeforeUs; rpc = peek(run.endedRpcs)) {
    take(run.endedRpcs);
    sendRpc(run, rpc);
  }
}

/** Sends what ended so long before `nowUs` that no line can still change it. */
export function settle(run: Assembly, nowUs: number): void {
  settleCalls(run, nowUs);
  const beforeUs = nowUs - timingOf(run).vertexSettleUs;
  for (const init of run.inits) {
    const configuring = (): boolean => [...run.setupRpcs].some((rpc) => rpc.provider === init.provider);
    if (!init.vertex && init.endedUs !== undefined && init.endedUs <= beforeUs && !configuring()) sendInit(run, init);
  }
  const { walk } = run;
  if (!walk) return;
  for (let vertex = peek(walk.settling); vertex && (vertex.endedUs ?? 0) <= beforeUs; vertex = peek(walk.settling)) {
    sendVertex(run, walk, vertex);
    take(walk.settling);
  }
}
