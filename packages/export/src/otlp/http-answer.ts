import { isUtf8 } from "node:buffer";
import { retryAfterMs } from "@tfwalk/host/http";
import type { HttpAnswer } from "@tfwalk/host/otlp";
import { acceptance, type ExportResponse, type SendOutcome } from "./outcome.ts";

const isWebPage = (body: Buffer): boolean => /^\s*</.test(body.toString("utf8", 0, 100));

function attempt<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** OTLP asks for a `Status`, in the request's encoding. Gateways answer in plain text, or in JSON of their own. */
async function explanation({ headers, body }: HttpAnswer): Promise<string> {
  if (body.length === 0 || isWebPage(body)) return "";
  const json = attempt(() => JSON.parse(body.toString()));
  if (typeof json === "object") {
    const message = [json?.message, json?.error?.message, json?.error].find((text) => typeof text === "string");
    return message ?? (Object.keys(json ?? {}).length > 0 ? body.toString() : "");
  }
  if (!headers["content-type"]?.startsWith("text/")) {
    const message = (await import("./rpc-status.ts")).readRpcStatus(body)?.message;
    if (message) return message;
  }
  return isUtf8(body) ? body.toString() : "";
}

/** A wrong key or path (401, 403, 404) is not the data's fault: someone can mend it while the spans wait. */
export async function outcomeOfAnswer(
  answer: HttpAnswer,
  read: (body: Buffer) => ExportResponse,
): Promise<SendOutcome> {
  const { status, headers, body } = answer;
  if (status >= 200 && status < 300) {
    const response = attempt(() => read(body));
    // In protobuf, a partial success of 60 bytes begins with a newline and "<".
    if (response?.partialSuccess?.rejectedSpans || !isWebPage(body)) return acceptance(response);
    if (headers["content-type"]?.includes("protobuf")) return acceptance(response);
    return { status: "retry", reason: "it answered with a web page, so it is not an OTLP endpoint" };
  }
  const said = (await explanation(answer)).trim();
  const reason = said ? `HTTP ${status}: ${said}` : `HTTP ${status}`;
  if (status === 413) return { status: "too_large", reason };
  if (status === 400 || status === 422) return { status: "refused", reason };
  return { status: "retry", reason, afterMs: retryAfterMs(headers) };
}
