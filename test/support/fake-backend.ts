import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { spansOf } from "./spans.ts";

/**
 * An OTLP/JSON endpoint that fails to order. `answer` gets a request's spans and returns a status, `[status, body]`,
 * or nothing to leave the request hanging.
 */
export async function startFakeBackend(answer = (_spans) => 200, tls = undefined) {
  const requests = [];
  const accepted = [];
  const server = tls ? createTlsServer(tls) : createServer();
  server.on("request", async (request, response) => {
    const body = await text(request);
    const spans = spansOf(body);
    requests.push({ url: request.url, headers: request.headers, body });
    const [status, reply = "{}"] = [answer(spans)].flat();
    if (status === 200) for (const span of spans) accepted.push(span);
    if (status) response.writeHead(status).end(reply);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}`;
  return { url, requests, accepted, env: { OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" } };
}
