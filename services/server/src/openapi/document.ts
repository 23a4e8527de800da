// The API as OpenAPI: its parameters come from the questions, and its answers from generated.json.
import { PAST_TIMES, SPANS } from "@tfwalk/store/query";
import { describeParameters, QUESTIONS } from "@tfwalk/store/query/questions";
import { RECORDS_ROUTE, RECORDS_TYPE, TOKEN_ROUTE } from "@tfwalk/stream/http-protocol";
import type { ZodType } from "zod";
import manifest from "../../../../package.json" with { type: "json" };
import type { Answers } from "./answers.ts";
import generated from "./generated.json" with { type: "json" };

const asJson = (name: keyof Answers) => ({ "application/json": { schema: generated.answers[name] } });
const AS_LINES = { [RECORDS_TYPE]: { schema: { type: "string" } } };

const responses = (content: object) => ({
  200: { description: "The answer.", content },
  default: { description: "A failure, and why.", content: asJson("failure") },
});

function asking(operationId: string, { route, parameters }: { route: string; parameters: ZodType }, content: object) {
  const { properties, required } = describeParameters(parameters);
  const described = Object.entries(properties).map(([name, schema]) => ({
    name,
    in: route.includes(`:${name}`) ? "path" : "query",
    required: required.includes(name),
    schema,
  }));
  const get = { operationId, parameters: described, responses: responses(content) };
  return [route.replace(/:(\w+)/g, "{$1}"), { get }];
}

const sending = { operationId: "send", requestBody: { content: AS_LINES }, responses: responses(asJson("receipt")) };

export const OPENAPI = JSON.stringify({
  openapi: "3.1.0",
  info: { title: "tfwalk serve", version: manifest.version },
  security: [{ token: [] }],
  paths: Object.fromEntries([
    ...Object.entries(QUESTIONS).map(([name, asked]) => asking(name, asked, asJson(name as keyof typeof QUESTIONS))),
    asking("pastTimes", PAST_TIMES, asJson("pastTimes")),
    asking("spans", SPANS, AS_LINES),
    [TOKEN_ROUTE, { get: { operationId: "token", parameters: [], responses: responses(asJson("token")) } }],
    [RECORDS_ROUTE, { post: sending }],
  ]),
  components: { securitySchemes: { token: { type: "http", scheme: "bearer" } }, schemas: generated.definitions },
}).replaceAll('"#/definitions/', '"#/components/schemas/');
