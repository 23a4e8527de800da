// All the usual times of a project, as a table of bounded size that a tracer can judge by.

import { keysOfAlike } from "@tfwalk/log/vocabulary";
import { type Expected, REFRESH, type UsualBasis } from "@tfwalk/model/expected";
import { sort } from "d3-array";
import type { RunProfile } from "../profile/profile-types.ts";
import { usualOf } from "../trends/usual.ts";
import type { PastTimes } from "./past-times.ts";

const MAX_CHARACTERS = 64 * 1024;
/** Past the limit, those stay that stand for most others. */
const KEPT_FIRST: UsualBasis[] = ["project", "all", "block", "resource"];

function refreshTimes(plans: RunProfile[]): ReturnType<PastTimes["allUsual"]> {
  const usual = usualOf(plans.map((profile) => ({ busyMs: 0, profile })));
  return plans
    .flatMap(({ resources }) => resources.top)
    .flatMap(({ name, type }) => {
      const ms = usual.resourceMs({ address: name, type, walk: "plan" });
      const [[basis, key] = []] = keysOfAlike({ name, action: REFRESH });
      return ms === undefined || !basis || !key ? [] : { key, basis, ms };
    });
}

export function usualTimesOf(past: PastTimes, plans: RunProfile[]): Expected["usualMs"] {
  let characters = 0;
  const kept = sort(
    new Map([...past.allUsual(), ...refreshTimes(plans)].map((entry) => [entry.key, entry])).values(),
    ({ basis }) => KEPT_FIRST.indexOf(basis),
    ({ ms }) => -ms,
  ).filter(({ key }) => {
    characters += key.length;
    return characters <= MAX_CHARACTERS;
  });
  return Object.fromEntries(kept.map(({ key, ms }) => [key, ms]));
}
