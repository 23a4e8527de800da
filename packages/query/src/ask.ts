import { openHistory } from "@tfwalk/history";
import { reasonOf } from "@tfwalk/service/terminal";
import { getJson } from "./client.ts";
import { checked, type Given, type Question, refusalOf } from "./question.ts";

export interface SourceOptions {
  state?: string;
  server?: string;
}

/** The answer of `--server`, or else of the state directory. */
export async function ask<Parameters, Answer>(
  question: Question<Parameters, Answer>,
  given: Given,
  { state, server }: SourceOptions,
): Promise<Answer> {
  const parameters = checked(question.parameters, given);
  if (server) return getJson<Answer>(server, question.route, given);
  const history = await openHistory({ state });
  try {
    return await question.answer(history, parameters);
  } catch (cause) {
    throw refusalOf(cause) ?? new Error(`cannot read the history in ${history.name}: ${reasonOf(cause)}`, { cause });
  } finally {
    await history.close();
  }
}
