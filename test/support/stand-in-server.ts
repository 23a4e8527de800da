// What the tests of sending put between a runner and a server, or in the server's place. All of it is on loopback.
import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { onTestFinished } from "vitest";

async function listening(server) {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

export const refusing =
  (status, error = "No.", headers = {}) =>
  (response) =>
    response.writeHead(status, headers).end(JSON.stringify({ version: 1, error }));

export const forReadingOnly = refusing(403, "No.", { "www-authenticate": 'Bearer error="insufficient_scope"' });

/** Takes records as `serve` does. While `fault` is set and gives anything, it has answered instead. */
export async function startStandIn(fault?) {
  const standIn = { url: "", fault, requests: [], taken: [] };
  const server = createServer(async (incoming, response) => {
    const sent = await buffer(incoming).catch(() => undefined);
    if (!sent) return;
    const body = incoming.headers["content-encoding"] === "gzip" ? gunzipSync(sent) : sent;
    const records = String(body)
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
    const { url, headers } = incoming;
    const asked = { url, authorization: headers.authorization, records, bytes: body.length, atMs: Date.now() };
    standIn.requests.push(asked);
    if (standIn.fault?.(response, asked)) return;
    standIn.taken.push(...records);
    response.end(JSON.stringify({ version: 1, refused: [] }));
  });
  standIn.url = await listening(server);
  return standIn;
}

/** Whatever host it is asked for, it passes on to that port of loopback, so no name is ever looked up. */
export async function startProxy() {
  const asked = [];
  const server = createServer((incoming, response) => {
    const { method, url, headers } = incoming;
    asked.push(`${method} ${url}`);
    const { port, pathname, search } = new URL(url);
    const onward = request({ host: "127.0.0.1", port, path: pathname + search, method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(onward.on("error", () => response.destroy()));
  }).on("connect", ({ url }, socket) => {
    asked.push(`CONNECT ${url}`);
    const onward = connect(Number(url.split(":").at(-1)), "127.0.0.1").on("error", () => socket.destroy());
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(onward).pipe(socket);
  });
  return { url: await listening(server), asked };
}
