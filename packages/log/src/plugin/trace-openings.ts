// Nearly all of a plugin's lines at trace level are its SDK's, and half of a large log. So only the opening of such a
// message decides whether it is read: it must begin as a poll, a request or an answer does, or be tagged by the provider.
import { METHODS } from "../http/facts.ts";
import { Openings, startsAt } from "../text/openings.ts";

const VERBS = ["Sending", "Making", "Executing", "Performing", "Received", "Got"];
const NOUNS = ["request", "Request", "response", "Response", "HTTP ", "http ", "API "];

export const TRACE_OPENINGS = [
  "Waiting ",
  "[TRACE] ",
  ...METHODS.split("|").map((method) => `${method} `),
  ...NOUNS,
  ...VERBS.flatMap((verb) => NOUNS.map((noun) => `${verb} ${noun}`)),
];
/** The SDK says this of every provider call. */
export const SDK_OPENING = "Sending request downstream";

const openings = new Openings(Object.fromEntries(TRACE_OPENINGS.map((opening) => [opening, true])));

export const isReadAtTrace = (text: string, at: number): boolean =>
  openings.find(text, at) !== undefined && !startsAt(text, SDK_OPENING, at);
