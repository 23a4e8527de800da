// What holds for every request. docs/reference/limits.md states the figures; each route checks its own parameters too.
import type { MiddlewareHandler } from "hono";
import { refusal } from "./routes.ts";

const MAX_ADDRESS_LENGTH = 8192;
const MAX_PARAMETERS = 64;

export const boundedAddress: MiddlewareHandler = (c, next) => {
  const { pathname, search, searchParams } = new URL(c.req.url);
  if (pathname.length + search.length > MAX_ADDRESS_LENGTH) {
    throw refusal(400, `The path and query may have at most ${MAX_ADDRESS_LENGTH} characters.`);
  }
  if (searchParams.size > MAX_PARAMETERS) throw refusal(400, `A query may have at most ${MAX_PARAMETERS} parameters.`);
  // PostgreSQL cannot take one, even to compare it.
  if ((pathname + search).includes("%00")) throw refusal(400, "The path and query may not hold a NUL character.");
  return next();
};

export const tooSlow = (timeoutMs: number) =>
  refusal(504, `No answer within ${timeoutMs / 1000} s. Ask for less, or raise --request-timeout of serve.`);
