import { settleCalls } from "../settle.ts";
import type { Assembly } from "../state.ts";
import { endRequestsOf } from "./http.ts";
import { endLooseInits, isStarting, sendInit } from "./init.ts";
import { abandonRpc } from "./rpc.ts";
import { stuckStart } from "./silent-start.ts";

/** Sends the calls and inits that are still open or settling, because no more lines about them can come. */
export function endProviderWork(assembly: Assembly, timeUs: number): void {
  const hasCalls = assembly.providers.rpcs.size > 0;
  settleCalls(assembly, Number.POSITIVE_INFINITY);
  for (const rpc of [...assembly.providers.rpcs.values()]) abandonRpc(assembly, rpc, timeUs);
  endRequestsOf(assembly, undefined, timeUs);
  const stuck = hasCalls ? undefined : stuckStart(assembly, timeUs);
  const stillStarting = assembly.providers.inits.filter(
    (init) => assembly.run.ended && init.endedUs === undefined && (init === stuck || isStarting(assembly, init)),
  );
  endLooseInits(assembly);
  for (const init of stillStarting) init.endedUs = undefined;
  for (const init of assembly.providers.inits) if (!init.vertex) sendInit(assembly, init);
}
