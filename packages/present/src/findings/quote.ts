// Someone else's words, given as theirs and never as the cause.

import type { Quote } from "@tfwalk/analysis/report-types";
import { code, counted, duration, type Phrase, phrase } from "@tfwalk/model/phrase";

export function describeQuote({ text, line, provider, place, ms, times, ambiguous }: Quote): Phrase {
  const who = provider ? phrase`the ${code(provider)} provider` : "a provisioner that could not connect";
  const doubt = ambiguous ? " That may be about another resource that was in progress." : "";
  const [words, at] = [code(text), String(line)];
  switch (place) {
    case "before_silence":
      return phrase`Before ${duration(ms)} of silence, ${who} logged: ${words} (line ${at}).${doubt}`;
    case "after_silence":
      return phrase`After ${duration(ms)} of silence, ${who} logged: ${words} (line ${at}).${doubt}`;
    case "repeated":
      return phrase`Meanwhile ${who} logged this or a similar line at least ${String(times)} times: ${words} (line ${at}).${doubt}`;
    case "lock_wait":
      return phrase`For ${duration(ms)} from line ${at}, ${who} logged that ${counted(times, "call")} waited for one of its locks.${doubt}`;
    default:
      return provider
        ? phrase`As it started, ${who} logged: ${words} (line ${at}).`
        : phrase`Before that, a call to a provider had failed with ${words} (line ${at}).`;
  }
}
