// One question and one answer on a Unix socket. The question is a line, and the answer ends with the connection.

import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { text } from "node:stream/consumers";
import { socketAddress } from "./files.ts";

const MAX_VIEWERS = 64;
const MAX_QUESTION_LENGTH = 64;
/** A viewer that has not taken its answer by then is cut off. */
const VIEWER_TIMEOUT_MS = 10_000;

/** Gives the way to stop. Where there can be no socket, as on some shared disks, nobody is answered. */
export async function answerOn(
  stem: string,
  answer: (question: string) => Promise<string>,
): Promise<() => Promise<void>> {
  const viewers = new Set<Socket>();
  const server = createServer((socket) => {
    viewers.add(socket);
    const cutOff = setTimeout(() => socket.destroy(), VIEWER_TIMEOUT_MS).unref();
    socket.unref().on("error", () => {});
    socket.on("close", () => {
      clearTimeout(cutOff);
      viewers.delete(socket);
    });
    socket.once("data", (line) => {
      answer(line.toString("latin1", 0, MAX_QUESTION_LENGTH).trim()).then(
        (reply) => socket.end(reply),
        () => socket.destroy(),
      );
    });
  });
  server.maxConnections = MAX_VIEWERS;
  const { address, release } = await socketAddress(stem);
  server.unref().on("error", () => {});
  await once(server.listen(address), "listening").catch(() => {});
  return async () => {
    server.close();
    for (const socket of viewers) socket.destroy();
    await release().catch(() => {});
  };
}

export async function ask(stem: string, question: string, waitMs: number): Promise<string> {
  const { address, release } = await socketAddress(stem);
  const socket = connect({ path: address, signal: AbortSignal.timeout(waitMs) });
  try {
    socket.write(`${question}\n`);
    return await text(socket);
  } finally {
    socket.destroy();
    await release();
  }
}
