import { type History, openHistory } from "@tfwalk/history";
import { reasonOf, tellUser } from "@tfwalk/service/terminal";
import { getJson } from "./client.ts";
import { takeInSavedTraces } from "./local-history.ts";
import { checked, type Given, type Question, refusalOf } from "./question.ts";

export interface SourceOptions {
  state?: string;
  server?: string;
}

/** The state directory's history, with its saved traces taken in. */
export async function withLocalHistory<Result>(state: string | undefined, use: (history: History) => Promise<Result>) {
  const history = await openHistory({ state });
  try {
    await takeInSavedTraces(history, state, (line) => tellUser(`warning: ${line}`));
    return await use(history);
  } catch (cause) {
    if (!/^SQLITE_/.test(String((cause as NodeJS.ErrnoException).code))) throw refusalOf(cause) ?? cause;
    throw new Error(`cannot read the history in ${history.name}: ${reasonOf(cause)}`, { cause });
  } finally {
    await history.close();
  }
}

/** The answer of `--server`, or else of the state directory. */
export async function ask<Parameters, Answer>(
  question: Question<Parameters, Answer>,
  given: Given,
  { state, server }: SourceOptions,
): Promise<Answer> {
  const parameters = checked(question.parameters, given);
  if (server) return getJson<Answer>(server, question.route, given);
  return withLocalHistory(state, (history) => question.answer(history, parameters));
}
