// Terraform or a provider panicked, or a provider died.

import { wasKilled } from "@tfwalk/log/vocabulary";
import { addressOf, numberOf, textOf } from "../run/span-tree.ts";
import { defineRule } from "./rule.ts";
import { verbOf } from "./shared/activity.ts";
import { failureMatch, stopOf, triage } from "./shared/failure.ts";
import { namesOf } from "./shared/names.ts";
import { brokenCallBefore, complaintOf } from "./shared/quote.ts";

/** The innermost functions of a Go stack that are not Go's own, each with its file and line. */
function topFrames(stack: string): string[] {
  const rows = stack.split("\n").map((row) => row.trim());
  const frames = rows.flatMap((row, index) => {
    const place = /([^/\\\s]+\.go:\d+)/.exec(rows[index + 1] ?? "")?.[1];
    const call = row.endsWith(")") && !row.endsWith("*)") ? row.slice(0, row.lastIndexOf("(")) : row;
    const name = call.slice(call.lastIndexOf("/") + 1);
    return place && !/^(panic$|runtime\.|debug\.Stack|created by )/.test(name) ? [`${name} (${place})`] : [];
  });
  return frames.slice(0, 2);
}

export const crash = defineRule({
  id: "crash",
  kind: "crash",
  find(evidence, earlier) {
    const { run } = evidence;
    const { panic, victims } = triage(evidence);
    if (!panic || earlier.some(({ rule }) => rule.id === "memory")) return [];
    const addresses = new Set(victims.map(addressOf));
    const only = addresses.size === 1 ? victims.at(-1) : undefined;
    return [
      failureMatch(evidence, victims[0] ?? run.span, {
        provider: textOf(panic, "terraform.provider"),
        type: textOf(panic, "exception.type"),
        error: textOf(panic, "exception.message"),
        frames: topFrames(textOf(panic, "exception.stacktrace") ?? ""),
        victims: namesOf(addresses),
        quote:
          textOf(panic, "exception.type") === "provider exit"
            ? (complaintOf(run, textOf(panic, "terraform.provider")) ?? brokenCallBefore(run, panic.timeUs))
            : undefined,
        notForMemory:
          (wasKilled(textOf(panic, "exception.message")) && numberOf(run.span, "terraform.usage.memory_kills") === 0) ||
          undefined,
        verb: only && verbOf(run, only),
        stop: only && stopOf(run, only),
      }),
    ];
  },
});
