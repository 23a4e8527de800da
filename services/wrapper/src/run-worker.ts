// The thread that traces a wrapped command.

import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { keepBytecode } from "@tfwalk/host/scripts";
import { optimiseCheaply } from "./optimiser.ts";
import type { FromWorker } from "./run-worker-host.ts";

/** By then everything is loaded, and the shortest commands have ended. */
const OPTIMISE_AFTER_MS = 200;

const port = parentPort as MessagePort;
const { traceCommand } = await import("./tracer.ts");
setTimeout(() => {
  // Bytecode is only good under the flags that it was loaded with.
  keepBytecode();
  optimiseCheaply();
}, OPTIMISE_AFTER_MS);
const runs = await traceCommand(workerData, port);
// The process exits on this message.
keepBytecode();
port.postMessage({ runs } satisfies FromWorker);
