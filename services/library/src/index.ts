// What `import "tfwalk"` gives. Its types are in api.ts.
import { randomBytes } from "node:crypto";
import { fileURLToPath } from "node:url";
import { checkTimezone } from "@tfwalk/log";
import { type InputOptions, readSpans } from "@tfwalk/trace/input/read-spans";
import type * as Api from "./api.ts";
import { readRuns } from "./read-runs.ts";

export { connect } from "./connect.ts";

/** In place of the one in the state directory. */
const machineSalt = randomBytes(32).toString("hex");

function settingsOf({ timezone, strict, salt, onWarning = () => {} }: Api.ReadOptions) {
  if (timezone !== undefined) checkTimezone(timezone);
  return { timezone, strict, salt, machineSalt, guest: { warn: onWarning } } satisfies InputOptions;
}

function located(input: Api.Input): Exclude<Api.Input, URL> {
  if (input instanceof URL) return fileURLToPath(input);
  // An error quotes the name of a file, and a log's text holds secrets.
  if (typeof input === "string" && input.includes("\n"))
    throw new TypeError("expected the name of a file. Give a log's text as a stream, with Readable.from(text)");
  // Standard input is the program's own, to pass as a stream if it wants to.
  if (typeof input === "string") return input === "-" ? "./-" : input;
  if (!input?.[Symbol.asyncIterator]) throw new TypeError("expected the name of a file, or a stream");
  return input;
}

export const report: typeof Api.report = async (input, options = {}) => {
  const [settings, { chdir, parallelism }] = [settingsOf(options), options];
  const isCount = (slots: number) => Number.isInteger(slots) && slots >= 1;
  if (parallelism !== undefined && !(Array.isArray(parallelism) && parallelism.every(isCount)))
    throw new RangeError("parallelism: expected a list of whole numbers from 1");
  const runs = await readRuns([located(input)], settings);
  // Loaded late, since the library of colours that it brings opens standard output.
  const { explain } = await import("./explain.ts");
  const { json } = await explain(runs, { chdir, parallelism, warn: settings.guest.warn });
  // Its phrases become strings.
  return JSON.parse(JSON.stringify(json));
};

export const trace: typeof Api.trace = async function* (input, options = {}) {
  for await (const { spans } of readSpans(located(input), { ...settingsOf(options), detail: "full" })) yield* spans;
};
