import type { OutputOptions } from "@tfwalk/export";
import { parseEndpoint } from "@tfwalk/export/otlp/target";
import { TRACE_ID_MARK } from "@tfwalk/model";
import { type Command, InvalidArgumentError } from "commander";
import { outputFlag } from "./flag.ts";

function traceUrlTemplate(text: string): string {
  if (text.includes(TRACE_ID_MARK) && /^https?:\/\/\S+$/.test(text)) return text;
  throw new InvalidArgumentError(
    `Expected a URL with ${TRACE_ID_MARK} in it, such as http://localhost:16686/trace/${TRACE_ID_MARK}.`,
  );
}

export const addTraceUrlFlag = (command: Command): Command =>
  command.addOption(
    outputFlag(
      "--trace-url <template>",
      `link to each trace with this URL, in which ${TRACE_ID_MARK} stands for its id`,
    ).argParser(traceUrlTemplate),
  );

export const addDetailFlag = (command: Command): Command =>
  command.addOption(
    outputFlag(
      "--detail <level>",
      "how much of a large run to export; with auto, its short, successful spans are folded into counts",
    )
      .choices(["auto", "full"])
      .default("auto"),
  );

export const addOtlpFlag = (command: Command): Command =>
  command
    .addOption(
      outputFlag(
        "--otlp <url>",
        "send spans to this OTLP endpoint, such as http://localhost:4318; the OTEL_* variables work too",
      ),
    )
    // Not a parser of the flag's own, whose error would quote the URL and any key in it.
    .hook("preAction", () => {
      const { otlp } = command.opts<OutputOptions>();
      try {
        if (otlp) parseEndpoint(otlp);
      } catch (error) {
        command.error(`error: --otlp: ${(error as Error).message}`);
      }
    });

export function addOutputFlags(command: Command): Command {
  command.addOption(
    outputFlag("--out <file>", "write the trace to this file as OTLP/JSON; - is standard output, except under run"),
  );
  addTraceUrlFlag(addDetailFlag(addOtlpFlag(command)));
  return command.addOption(outputFlag("-q, --quiet", "print warnings and alerts, but no summary"));
}
