// Records as a runner sends them to serve, for tests that must say exactly what is in each request.
import { gzipSync } from "node:zlib";
import { LogReader } from "@tfwalk/log";
import { openHistory } from "@tfwalk/store/history";
import { encodeEvents } from "@tfwalk/stream";
import { RECORDS_ROUTE, RECORDS_TYPE } from "@tfwalk/stream/http-protocol";
import { tinyLog } from "./tiny-log.ts";

export const grantOf = (name, projects = [`${name}/*`], attributes = {}) => ({
  name,
  projects,
  read: true,
  send: true,
  attributes,
});

/** `store` has the `state` or the `database` of the serve. */
export async function tokenIn(store, grant = grantOf("runners", ["*"])) {
  const history = await openHistory(store);
  return history.createToken(grant).finally(history.close);
}

const originOf = (project, { resource, ...context } = {}) => ({
  context: { resource: { "terraform.project": project, ...resource }, ...context },
  writtenAtMs: Date.now(),
});

/** The records of a log, one or more for each of its pieces. */
export function recordsOfLog(source, pieces, project, context?) {
  const reader = new LogReader({ source });
  const batches = [...pieces.flatMap((piece) => reader.push(Buffer.from(piece))), ...reader.finish()];
  return batches.flatMap((batch) => encodeEvents(batch, originOf(project, context)));
}

const startMs = Date.now() - 60_000;

/** A small run. Its source decides its id. */
export function sentRun(source, project, context?) {
  const log = tinyLog(startMs);
  const lines = recordsOfLog(source, [log.start(), ...["a", "b", "c"].map(log.resource)], project, context);
  return { id: JSON.parse(lines[0]).runId, lines, start: lines.slice(0, 2), rest: lines.slice(2) };
}

/** A wrapped script's record. */
export function jobLine(runId, project, context?, end?) {
  const job = { name: "sh", spanId: "5".repeat(16), startUs: startMs * 1000, untilUs: startMs * 1000 + 1e6, end };
  return encodeEvents({ runId, first: 0, events: [] }, { ...originOf(project, context), job })[0];
}

export const changed = (line, fields) => JSON.stringify({ ...JSON.parse(line), ...fields });

export const postBody = (server, token, body, headers = {}) =>
  fetch(server.url + RECORDS_ROUTE, {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, "content-type": RECORDS_TYPE, ...headers },
    body,
    duplex: "half",
  });

export const post = (server, token, lines) =>
  postBody(server, token, gzipSync(lines.join("\n")), { "content-encoding": "gzip" });
