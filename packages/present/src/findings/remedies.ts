// The advice that any rule's finding may carry.

import type { AdviceId, Remedy } from "@tfwalk/analysis/report-types";
import { code, duration, type Phrase, phrase } from "@tfwalk/model/phrase";
import { sentences } from "./wording.ts";

const CONNECTION = code("connection");

const CONNECTION_CHECKS = {
  refused: phrase`Check its ${code("host")} and ${code("port")}, and that SSH or WinRM is listening there. If the host is only slow to start, raise its ${code("timeout")}.`,
  unreachable: phrase`Check its ${code("host")}, and that firewalls and routes let this machine reach it. A private address may need a ${code("bastion_host")}.`,
  login: phrase`Check its ${code("user")}, and its key or password.`,
  other: phrase`Try its settings by hand from this machine.`,
};

/** What the caller of a module can do about something in it. */
const CALLERS_OPTIONS: Partial<Record<AdviceId, string>> = {
  read_once: "pass the value in, if it has a variable for that",
  read_in_plan: "give it the value as a variable, if it has one for that",
  simplify_expression: "pass it less data, or call it fewer times",
  shrink_graph: "move the whole call to a state of its own",
  narrow_listing: "pass it a filter, if it has a variable for that",
  skip_readiness_wait: "turn off its wait for readiness, if it has a variable for that",
  fix_connection: "check the host and the login that you pass it",
  break_cycle: "check for an input that is made from its own outputs",
};

/** `upTo` is absent where the remedy mends a failure. */
export function wordRemedy(remedy: Remedy, upTo: string | undefined): Phrase {
  const saves = upTo ? phrase`That saves ${upTo}.` : undefined;
  switch (remedy.id) {
    case "fix_connection":
      return phrase`Fix the ${CONNECTION} of ${code(remedy.block)}. ${CONNECTION_CHECKS[remedy.failure]}`;
    case "speed_up_credentials": {
      const provider = phrase`the ${code(remedy.provider)} provider`;
      const step = {
        named: phrase`Time the ${code("exec")} command of ${provider} by itself, and have it cache its token if it is slow.`,
        likely: phrase`Give ${provider} credentials that are ready, such as in environment variables, or have its credential helper cache them.`,
        possible: phrase`If ${provider} gets its token from a helper program, time that program, and have it cache the token if it is slow.`,
      };
      return sentences(step[remedy.helper], saves);
    }
    case "raise_rate_limit":
      return sentences(
        phrase`Get a higher rate limit for the ${code(remedy.provider)} provider's credentials, or let fewer callers share them.`,
        saves,
      );
    case "lower_write_delay":
      return sentences(
        phrase`Lower ${code(remedy.argument)} in the ${code(remedy.provider)} provider's block, if the API's rate limit allows. By default it sleeps for ${duration(remedy.defaultMs)} after each write.`,
        saves,
      );
    case "raise_concurrency_limit": {
      const provider = phrase`the ${code(remedy.provider)} provider`;
      const step = {
        api: phrase`If you run the API that ${provider} calls, let it serve more requests at once.`,
        provider: phrase`If ${provider} has a setting for its rate of requests, or for how many it makes at once, raise it.`,
        programs: phrase`If the data sources' programs take a lock, hold it only for the step that needs it.`,
        provisioners: phrase`If the provisioners' commands take a lock, hold it only for the step that needs it.`,
      };
      return sentences(step[remedy.waitedIn], saves);
    }
    case "narrow_listing":
      return sentences(
        phrase`Make ${code(remedy.block)} fetch fewer items: give it a filter if it takes one, or look up by name only what you use.`,
        upTo && phrase`With one page, that saves ${upTo}.`,
      );
    case "skip_readiness_wait":
      return sentences(
        phrase`If nothing after ${code(remedy.block)} needs it to be ready, set ${code(`${remedy.argument} = false`)} on it. A rollout that fails then no longer fails the apply.`,
        saves,
      );
    case "change_module_call": {
      const option = CALLERS_OPTIONS[remedy.insteadOf];
      return sentences(
        phrase`${code(remedy.block)} is in a downloaded module, so change the call of ${code(remedy.call)}: ${option ? `${option}; or else ` : ""}try a newer version, or ask its authors.`,
        saves,
      );
    }
  }
}
