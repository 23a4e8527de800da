import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** An HTTP server on loopback that keeps what it is sent. `answer` may delay, refuse or never end a response. */
export async function startReceiver(answer = (response, _request) => response.end("ok")) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const bytes = await buffer(incoming).catch(() => undefined);
    if (!bytes) return;
    const { method, url, headers } = incoming;
    const json = headers["content-type"]?.includes("/json") && bytes.length > 0 ? JSON.parse(String(bytes)) : undefined;
    const request = { method, url, headers, bytes, json, atMs: Date.now(), index: requests.length };
    requests.push(request);
    answer(response, request);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    bodies: () => requests.map((r) => r.json),
    stop,
  };
}
