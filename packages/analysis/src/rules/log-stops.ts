// The log ends mid-run, with nothing being worked on.
import { defineRule } from "./rule.ts";
import { noCause } from "./shared/failure.ts";

export const logStops = defineRule({
  id: "log_stops",
  kind: "unfinished",
  quotes: true,
  find: (evidence, earlier) => noCause(evidence, earlier, "incomplete"),
});
