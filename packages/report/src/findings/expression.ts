// Which expression a vertex works out, and where that is written.
import type { Configuration } from "@tfwalk/config";
import { moduleOf, validatesVariable } from "@tfwalk/tflog/names";
import { code, type Phrase, phrase } from "../format/phrase.ts";
import type { Source } from "../report-types.ts";
import { nameOf, type TreeSpan } from "../run/span-tree.ts";
import { asSource } from "./source.ts";

/** Without a `source`, the block's own line is the best there is. */
export function expressionOf(span: TreeSpan, configuration?: Configuration): { subject: Phrase; source?: Source } {
  const { block, role, suffix, forBlock } = nameOf(span);
  const written = (address: string, name: string) => {
    const place = configuration?.placeOfArgument(address, name);
    return place && !place.downloaded ? asSource(place) : undefined;
  };
  if (role === "variable") {
    if (validatesVariable(suffix))
      return { subject: phrase`the validation of ${code(block)}`, source: written(block, "validation") };
    // A module's variable is the argument in its call.
    const call = moduleOf(block);
    return { subject: code(block), source: call ? written(call, block.slice(`${call}.var.`.length)) : undefined };
  }
  if (role !== undefined && role !== "module_open") return { subject: code(block) };
  if (!forBlock) return { subject: phrase`the arguments of ${code(block)}` };
  for (const name of ["for_each", "count"]) {
    const source = written(block, name);
    if (source) return { subject: phrase`the ${code(name)} of ${code(block)}`, source };
  }
  return { subject: phrase`the arguments of ${code(block)}, such as its ${code("for_each")},` };
}
