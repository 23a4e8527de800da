// What a change in some spans does to the wall time. Their own change says little: a resource off the critical path
// can double and cost nothing, and ten that share the slots cost a tenth of their sum.
import { greatest, rollups, sum } from "d3-array";
import { coveredUs, lengthOf, toMs } from "../run/intervals.ts";
import type { Run } from "../run/run.ts";
import { ownerOf, type TreeSpan } from "../run/span-tree.ts";
import { effectUs } from "../schedule/what-if.ts";

export interface Side {
  run: Run;
  spans: TreeSpan[];
}

const vertexOf = (span: TreeSpan) => (span.type === "vertex" ? span : ownerOf(span));
const looseUs = ({ spans }: Side): number => coveredUs(spans.filter((span) => !vertexOf(span)));
export const totalUs = ({ spans }: Side): number => sum(spans, lengthOf);

/** Replays one side with its spans stretched to take as long in all as the other side's. */
function stretchedUs(side: Side, other: Side): number {
  if (totalUs(side) === 0) return 0;
  const stretch = totalUs(other) / totalUs(side) - 1;
  const changes = rollups(side.spans, (spans) => coveredUs(spans) * stretch, vertexOf);
  return effectUs(side.run, new Map(changes.flatMap(([vertex, us]) => (vertex ? [[vertex, us]] : []))));
}

/**
 * The larger of making the change in the earlier run and undoing it in the later. When two resources side by side
 * both slow down, undoing either alone saves nothing.
 */
export function effectMs(before: Side, after: Side): number {
  const changeUs = totalUs(after) - totalUs(before);
  // Stretching the few to stand for the many would pretend that they run one after another.
  const made = before.spans.length === after.spans.length || changeUs < 0 ? stretchedUs(before, after) : 0;
  const undone = before.spans.length === after.spans.length || changeUs > 0 ? -stretchedUs(after, before) : 0;
  const effects = [made, undone, looseUs(after) - looseUs(before)].filter((us) => us * changeUs > 0);
  const effect = greatest(effects, (us) => Math.abs(us)) ?? 0;
  return toMs(Math.sign(effect) * Math.min(Math.abs(effect), Math.abs(changeUs)));
}
