// What makes a graph large.
import { moduleOf, type Role } from "@tfwalk/tflog/names";
import { greatest, groups, rollups, sort } from "d3-array";
import { code, counted, joined, type Phrase, phrase } from "../format/phrase.ts";
import { isResource, nameOf, type TreeSpan } from "../run/span-tree.ts";

const MODULES_SHOWN = 3;

const NOUNS: Partial<Record<Role, string>> = { variable: "variable", local: "local", output: "output" };

/** The call in a module, or else in the root module, that a vertex is under. */
function callIn(outer: string | undefined, span: TreeSpan): string | undefined {
  let call = moduleOf(`${nameOf(span).block}.`);
  while (call && moduleOf(call) !== outer) call = moduleOf(call);
  return call;
}

interface Call {
  call: string;
  members: TreeSpan[];
}

const callsIn = (outer: string | undefined, vertices: TreeSpan[]): Call[] =>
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

export interface GraphSize {
  details: Phrase[];
  /** The module call that has a fifth of the vertices or more. */
  largest?: string;
  /** The singular name of what most of them are. */
  commonest?: string;
}

export function describeSize(vertices: TreeSpan[]): GraphSize {
  const calls = callsIn(undefined, vertices);
  const heavy = calls
    .filter(({ members }) => members.length >= vertices.length / 5)
    .slice(0, MODULES_SHOWN)
    .map(innermost);
  const shares = heavy.map(({ call, members }) => {
    const instances = new Set(members.flatMap((span) => moduleOf(nameOf(span).address) ?? [])).size;
    const isRepeated = members.some((span) => moduleOf(nameOf(span).address) !== moduleOf(nameOf(span).block));
    const unkeyed = new Set(members.flatMap((span) => moduleOf(nameOf(span).block) ?? [])).size;
    const over = isRepeated ? `, over ${counted(instances - unkeyed, "module instance")}` : "";
    return phrase`${code(call)} has ${members.length} of them${over}`;
  });
  const details: Phrase[] = [];
  const [first] = calls;
  if (shares.length > 0) details.push(phrase`${joined(shares, "; ")}.`);
  else if (first && calls.length > MODULES_SHOWN) {
    details.push(
      phrase`They are spread over ${counted(calls.length, "module")}; the largest, ${code(first.call)}, has ${first.members.length}.`,
    );
  }
  const nounOf = (span: TreeSpan) => {
    const { role } = nameOf(span);
    return isResource(span) ? "resource" : role && NOUNS[role];
  };
  const [noun, count = 0] =
    greatest(
      rollups(vertices.filter(nounOf), (each) => each.length, nounOf),
      ([, each]) => each,
    ) ?? [];
  const commonest = noun && count >= vertices.length / 4 ? noun : undefined;
  if (commonest) details.push(phrase`${count} are ${commonest}s.`);
  return { details, largest: heavy[0]?.call, commonest };
}

export function adviseOnSize({ largest, commonest }: GraphSize, saving: string): Phrase {
  const split = largest
    ? phrase`${code(largest)}, or some of its instances, to a state of its own`
    : phrase`part of the configuration to a state of its own`;
  if (commonest !== "variable" && commonest !== "output") return phrase`Move ${split} to save ${saving}.`;
  return phrase`Each ${commonest} is a vertex, so pass one object between modules in place of many ${commonest}s, or move ${split}. That saves ${saving}.`;
}
