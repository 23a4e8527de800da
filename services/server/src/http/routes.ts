import { type Log, messageOf, OutageError } from "@tfwalk/host";
import { checked, type Question, refusalOf } from "@tfwalk/store/query";
import { type Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { ZodType } from "zod";

/** Adds routes to an app. Access, limits and errors are seen to before and after, and scope.ts gives them what to read. */
export type Routes = (app: Hono) => void;

/** To be thrown. The caller is shown the message. */
export const refusal = (status: ContentfulStatusCode, message: string): HTTPException =>
  new HTTPException(status, { message });

/** The query's parameters, or a 400 that says what is wrong. One that is repeated comes as an array. */
export function parametersOf<Parameters>(c: Context, schema: ZodType<Parameters>, inPath = {}): Parameters {
  const given = Object.entries(c.req.queries()).map(([name, values]) => [name, values.length > 1 ? values : values[0]]);
  return checked(schema, { ...Object.fromEntries(given), ...inPath });
}

/** Gives a command's JSON at its route. */
export function answering<Parameters, Answer extends object>(
  app: Hono,
  { route, parameters, answer }: Question<Parameters, Answer>,
): void {
  app.get(route, async (c) => {
    const asked = parametersOf(c, parameters, c.req.param());
    const { history, live } = c.var.sources;
    return c.json<object>(await answer(await history(), asked, live));
  });
}

function explain(error: Error, log: Log): [ContentfulStatusCode, string] {
  if (error instanceof HTTPException) return [error.status, error.message];
  const refused = refusalOf(error);
  if (refused) return [refused.status as ContentfulStatusCode, refused.message];
  // Its message names an address, which is for the log.
  if (error instanceof OutageError)
    return [503, "A system that serve reads from does not answer. The log of serve says which."];
  log.error(`A request failed: ${error.stack ?? messageOf(error)}`);
  return [500, "The request failed. The log of serve says why."];
}

/** An app whose every failure is `{ version, error }`. */
export function createApp(log: Log): Hono {
  return new Hono()
    .notFound((c) => c.json({ version: 1, error: "There is no such route." }, 404))
    .onError((error, c) => {
      const [status, message] = explain(error, log);
      return c.json({ version: 1, error: message }, status);
    });
}
