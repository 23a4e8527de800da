import { parseEndpoint } from "@tfwalk/otlp/target";
import { type Command, InvalidArgumentError } from "commander";
import { flag } from "./flags.ts";

export interface OutputFlags {
  out?: string;
  otlp?: string;
  detail: "auto" | "full";
  traceUrl?: string;
  quiet?: boolean;
}

const TRACE_ID = "{traceId}";

function traceUrlTemplate(text: string): string {
  if (text.includes(TRACE_ID) && /^https?:\/\/\S+$/.test(text)) return text;
  throw new InvalidArgumentError(
    `Expected a URL with ${TRACE_ID} in it, such as http://localhost:16686/trace/${TRACE_ID}.`,
  );
}

/** Where the trace can be seen, if the user has said where traces are. */
export const traceLink = (template: string | undefined, traceId: string): string | undefined =>
  template?.replaceAll(TRACE_ID, traceId);

export const addTraceUrlFlag = (command: Command): Command =>
  command.addOption(
    flag("--trace-url <template>", `link to a trace, with ${TRACE_ID} in place of its id`).argParser(traceUrlTemplate),
  );

export const addDetailFlag = (command: Command): Command =>
  command.addOption(
    flag("--detail <level>", "auto folds the short, successful spans of a large run into counts")
      .choices(["auto", "full"])
      .default("auto"),
  );

export const addOtlpFlag = (command: Command): Command =>
  command
    .addOption(flag("--otlp <url>", "send by OTLP, such as to http://localhost:4318; OTEL_* variables work too"))
    // Not a parser of the flag's own, whose error would quote the URL and any key in it.
    .hook("preAction", () => {
      const { otlp } = command.opts<OutputFlags>();
      try {
        if (otlp) parseEndpoint(otlp);
      } catch (error) {
        command.error(`error: --otlp: ${(error as Error).message}`);
      }
    });

export function addOutputFlags(command: Command): Command {
  command.addOption(flag("--out <file>", "write OTLP/JSON, one request a line"));
  addTraceUrlFlag(addDetailFlag(addOtlpFlag(command)));
  return command.addOption(flag("-q, --quiet", "print warnings and alerts, but no summary"));
}
