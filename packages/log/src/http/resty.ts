// The resty client. It prints a request and its answer together once the answer has come, and says how long it took.
import type { DumpFamily } from "./dump-family.ts";
import { goDurationMs } from "./facts.ts";
import { readFirstLine } from "./first-line.ts";
import { hostField } from "./url.ts";

export const resty: DumpFamily = {
  name: "resty",
  open: (message) => (message.startsWith("~~~ REQUEST ~~~") ? { direction: "response", pair: "resty" } : undefined),
  asOnWire(line, { part, facts }, scrub) {
    const [, label, value = ""] = /^([A-Z][A-Z ]{2,14}?) *: ?(.*)$/s.exec(line) ?? [];
    if (label === "STATUS" && part === "start") return [`HTTP/1.1 ${value}`];
    if (part === "start") {
      if (!facts.method) readFirstLine(line, facts, scrub);
      else if (label === "HOST" && !facts.host) hostField(value.trim(), facts, scrub);
      return [];
    }
    if (label === "TIME DURATION") facts.durationMs = String(goDurationMs(value));
    return label && label !== "BODY" ? [] : [label ? "" : line.trim()];
  },
};
