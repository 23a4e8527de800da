import { once } from "node:events";
import { connect } from "node:net";
import { Worker } from "node:worker_threads";

const NEVER_ACCEPT = `
  const { parentPort, workerData } = require("node:worker_threads");
  const server = require("node:net").createServer().listen({ host: "127.0.0.1", port: 0, backlog: workerData }, () => {
    parentPort.postMessage(server.address().port);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  });`;

/**
 * A port on loopback that never answers. With `drops`, its queue is full, so a connection stays in its handshake as it
 * would behind a firewall. Without, the kernel makes the connection.
 */
export async function startMuteListener({ drops }) {
  const worker = new Worker(NEVER_ACCEPT, { eval: true, workerData: drops ? 1 : 500 });
  const [port] = await once(worker, "message");
  const fillers = drops ? [connect(port, "127.0.0.1"), connect(port, "127.0.0.1")] : [];
  await Promise.all(
    fillers.map((socket) =>
      once(
        socket.on("error", () => {}),
        "connect",
      ),
    ),
  );
  async function close() {
    for (const socket of fillers) socket.destroy();
    await worker.terminate();
  }
  return { port, close };
}
