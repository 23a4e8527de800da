// The thread that traces a wrapped command.

import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { KEEP_AFTER_MS, keepBytecode } from "@tfwalk/host/scripts";
import { compileLater, optimiseCheaply } from "@tfwalk/host/v8-flags";
import type { FromWorker } from "./run-worker-host.ts";

const port = parentPort as MessagePort;
compileLater();
const { traceCommand } = await import("./tracer.ts");
setTimeout(optimiseCheaply, KEEP_AFTER_MS);
const runs = await traceCommand(workerData, port);
// The process exits on this message.
keepBytecode();
port.postMessage({ runs } satisfies FromWorker);
