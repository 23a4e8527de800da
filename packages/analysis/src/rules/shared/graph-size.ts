// What makes a graph large.
import { moduleOf, type Role } from "@tfwalk/log/names";
import { greatest, groups, rollups, sort } from "d3-array";
import { isResource, nameOf, type TreeSpan } from "../../run/span-tree.ts";

const MODULES_SHOWN = 3;

const NOUNS: Partial<Record<Role, string>> = { variable: "variable", local: "local", output: "output" };

/** The call in a module, or else in the root module, that a vertex is under. */
export function callIn(outer: string | undefined, span: TreeSpan): string | undefined {
  let call = moduleOf(`${nameOf(span).block}.`);
  while (call && moduleOf(call) !== outer) call = moduleOf(call);
  return call;
}

interface Call {
  call: string;
  members: TreeSpan[];
}

export const callsIn = (outer: string | undefined, vertices: TreeSpan[]): Call[] =>
  sort(
    groups(vertices, (span) => callIn(outer, span)).flatMap(([call, members]) => (call ? { call, members } : [])),
    ({ members }) => -members.length,
  );

/** A module that is called once, and does little but call another, is not what makes a graph large. */
function innermost(outer: Call): Call {
  const [inner] = callsIn(outer.call, outer.members);
  const hasInstances = outer.members.some((span) => nameOf(span).address.startsWith(`${outer.call}[`));
  return inner && !hasInstances && inner.members.length >= outer.members.length * 0.9 ? innermost(inner) : outer;
}

export function sizeOf(vertices: TreeSpan[]) {
  const calls = callsIn(undefined, vertices);
  const heavy = calls
    .filter(({ members }) => members.length >= vertices.length / 5)
    .slice(0, MODULES_SHOWN)
    .map(innermost)
    .map(({ call, members }) => {
      const instances = new Set(members.flatMap((span) => moduleOf(nameOf(span).address) ?? [])).size;
      const isRepeated = members.some((span) => moduleOf(nameOf(span).address) !== moduleOf(nameOf(span).block));
      const unkeyed = new Set(members.flatMap((span) => moduleOf(nameOf(span).block) ?? [])).size;
      return { call, vertices: members.length, instances: isRepeated ? instances - unkeyed : undefined };
    });
  const [first] = calls;
  const isSpread = first && heavy.length === 0 && calls.length > MODULES_SHOWN;
  const nounOf = (span: TreeSpan) => {
    const { role } = nameOf(span);
    return isResource(span) ? "resource" : role && NOUNS[role];
  };
  const [noun, count = 0] =
    greatest(
      rollups(vertices.filter(nounOf), (each) => each.length, nounOf),
      ([, each]) => each,
    ) ?? [];
  return {
    /** The module calls that have a fifth of the vertices or more. */
    heavy,
    spread: isSpread ? { modules: calls.length, largest: first.call, vertices: first.members.length } : undefined,
    commonest: noun && count >= vertices.length / 4 ? { kind: noun, count } : undefined,
  };
}
