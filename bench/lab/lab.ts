// Draws slow runs from seeds, scores the first finding of each, and follows its advice to score that too.
import path from "node:path";
import { groups, range } from "d3-array";
import { type Row, seconds } from "../pipeline-support.ts";
import { CannotConfine } from "./confine.ts";
import { type Drawn, draw } from "./draw.ts";
import { type Followed, runAndReport } from "./run.ts";

const TOLERANCE = 0.2;
const TARGET = 0.9;
/** Of its promise. Two runs of one case differ by about as much. */
const NOTHING = 0.1;

function howToFollow({ advice: { id }, facts }, { edits = [], lifted = {} }: Drawn): Followed | undefined {
  if (id === "raise_parallelism" && facts.advised) return { id, flags: [`-parallelism=${facts.advised.parallelism}`] };
  if (id === "skip_refresh") return { id, flags: ["-refresh=false"] };
  return edits.includes(id) || id in lifted ? { id, flags: [] } : undefined;
}

const isKept = ({ promisedMs, savedMs }): boolean => Math.abs(savedMs / promisedMs - 1) <= TOLERANCE;

async function tryOut(seed: number, directory: string) {
  const drawn = draw(seed);
  const before = await runAndReport(drawn, path.join(directory, `${seed}`));
  const [first] = before.findings;
  const isRight = Boolean(drawn.culprit[first?.rule]?.(first.facts));
  const lines = [
    `${seed} ${isRight ? "right" : "WRONG"}: ${drawn.cause} (${drawn.about}; ${drawn.tool} ${drawn.commands.map(([name]) => name)}, ${drawn.slots} slots)`,
    `${first?.rule}: ${first?.title}`,
  ];
  const advice = [];
  const advised = before.findings.filter((finding) => finding.advice);
  for (const [id, [finding]] of groups(advised, (each) => each.advice.id)) {
    const followed = howToFollow(finding, drawn);
    const after = followed && (await runAndReport(draw(seed), path.join(directory, `${seed}-${id}`), followed));
    const each = { id, promisedMs: finding.advice.savingMs, savedMs: after && before.durationMs - after.durationMs };
    const outcome = after ? `saved ${seconds(each.savedMs)}${isKept(each) ? "" : " MISSED"}` : "not followed";
    lines.push(`${id}: promised ${seconds(each.promisedMs)}, ${outcome}`);
    advice.push(each);
  }
  console.error(lines.join("\n    "));
  return { isRight, advice, tempting: drawn.tempting };
}

/** Such as `1-40` or `3,7,20-25`. */
const seedsOf = (list: string): number[] =>
  list.split(",").flatMap((part) => {
    const [from, to = from] = part.split("-").map(Number);
    return range(from, to + 1);
  });

export async function measure({ directory, seeds, atOnce }): Promise<Row[]> {
  const results = [];
  const work = async (waiting: Iterable<number>) => {
    for (const seed of waiting) {
      // A run that the lab could not make or report on counts against it, and the other seeds go on.
      const failed = (error: Error) => {
        const isSkipped = error instanceof CannotConfine;
        console.error(`${seed} ${isSkipped ? "skipped" : "BROKEN"}: ${error.message.slice(0, 1000)}`);
        return isSkipped ? [] : { isRight: false, advice: [] };
      };
      results.push(...[await tryOut(seed, directory).catch(failed)].flat());
    }
  };
  const isAlone = (seed: number) => draw(seed).alone;
  const together = seedsOf(seeds)
    .filter((seed) => !isAlone(seed))
    .values();
  await Promise.all(range(atOnce).map(() => work(together)));
  await work(seedsOf(seeds).filter(isAlone));

  const share = (work: string, all, isGood: (each) => boolean, target?: number): Row => ({
    work: `Lab: ${work}`,
    baseline: `seeds ${seeds}`,
    measured: `${all.filter(isGood).length} of ${all.length}`,
    target: target ? `${target * 100}%` : "none",
    holds: all.filter(isGood).length >= all.length * target,
  });
  const advice = results.flatMap((result) => result.advice);
  const wasFollowed = ({ savedMs }) => savedMs !== undefined;
  const followed = advice.filter(wasFollowed);
  const controls = results.filter(({ tempting }) => tempting);
  const resists = (result) => result.advice.every(({ id }) => id !== result.tempting);
  return [
    share("the first finding is right", results, ({ isRight }) => isRight, TARGET),
    share("advice saves within 20% of its promise", followed, isKept, TARGET),
    share(
      "advice saves a tenth of its promise or more",
      followed,
      (each) => each.savedMs >= each.promisedMs * NOTHING,
      1,
    ),
    share("advice that would save nothing is not given", controls, resists, 1),
    share("advice that the lab can follow", advice, wasFollowed),
  ];
}
