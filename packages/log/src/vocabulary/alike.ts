import type { UsualBasis } from "@tfwalk/model/expected";
import { parseName } from "./names.ts";

/** The keys under which earlier times of this action on this resource may be kept, the most telling first. */
export function keysOfAlike({ name, action }: { name: string; action: string }): [UsualBasis, string][] {
  const { block, resourceType, isData } = parseName(name);
  const type = `${isData ? "data." : ""}${resourceType}`;
  return (
    [
      ["resource", name],
      ["block", block],
      ["project", type],
      ["all", type],
    ] as const
  ).map(([basis, key]) => [basis, `${basis} ${action} ${key}`]);
}
