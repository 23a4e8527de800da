import type { Baseline } from "@tfwalk/analysis/trends/baseline";
import { shortId } from "@tfwalk/model";
import type { StoredRun } from "@tfwalk/model/stored-run";
import { time } from "./rows.ts";
import { cut, Listed } from "./tally.ts";

export interface ComparedRun {
  run: StoredRun;
  /** Absent where comparing its changes would have held up the exit. */
  baseline?: Baseline;
}

/** Where an apply's changes have no usual time, only the rest of it is compared. */
function comparison(run: StoredRun, { beforeMs, afterMs, members, paced, ofOtherBranches }: Baseline): string {
  const leftOutMs = paced ? 0 : run.changesMs;
  const [own, usual] = [afterMs, beforeMs].map((ms) => time((ms - leftOutMs) * 1000));
  const earlier = `${members.length} earlier runs${ofOtherBranches ? " of other branches" : ""}`;
  return `${own}${leftOutMs > 0 ? " without its changes" : ""}, against a median of ${usual} in ${earlier}`;
}

function ofOne({ run, baseline }: ComparedRun): string {
  const see = `see "tfwalk diff --baseline ${shortId(run.id)}"`;
  if (!baseline) return `too large to compare now; ${see}`;
  const { verdict } = baseline;
  const why = verdict === "slower" ? `; ${see}` : "";
  return `${verdict === "same" ? "yes" : `no, ${verdict}`}: ${comparison(run, baseline)}${why}`;
}

/** Of one run, or of all those of a job. */
export function usualTexts(all: (ComparedRun | undefined)[]): string[] {
  const compared = all.filter((each) => each !== undefined);
  if (all.length === 1 || compared.length === 0) return compared.map(ofOne);
  const lossMs = ({ baseline }: ComparedRun) => baseline?.changeMs ?? 0;
  const unusual = compared.filter(({ baseline }) => baseline?.verdict !== "same").sort((a, b) => lossMs(b) - lossMs(a));
  const others = new Listed();
  for (const each of unusual) {
    const { project, command = "" } = each.run;
    others.add(`${cut(`${project} ${command}`)}: ${ofOne(each)}`);
  }
  const judged = compared.filter(({ baseline }) => baseline).length;
  const usual = compared.length - unusual.length;
  const count = judged > 0 ? [`${usual} of ${judged} that could be compared`] : [];
  return [...count, ...others.lines];
}
