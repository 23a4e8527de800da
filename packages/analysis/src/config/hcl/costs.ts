// What an expression does that is known to be slow.
import type { Node } from "web-tree-sitter";

/** `name` is one of Terraform's own functions, and never other text of the configuration. */
export type Cost = { is: "files" | "bcrypt" | "pairs" | "search_in_loop"; name: string } | { is: "nested_loops" };

const FILES = /^file(?:set|md5|(?:base64)?sha\d{1,3})$/;
const READS = /^(?:file|filebase64|templatefile)$/;
/** Each compares or combines every element with every other. */
const PAIRS = /^(?:distinct|setproduct)$/;
const SEARCHES = /^(?:contains|index|matchkeys)$/;
/** Most arguments have neither a call nor a loop, and are spared a search of their tree. */
const MAY_COST = /\(|\bfor\b/;

export function costsIn(node: Node, text: string): Cost[] {
  if (!MAY_COST.test(text.slice(node.startIndex, node.endIndex))) return [];
  const costs = new Map<string, Cost>();
  // A loop's collection is worked out once, and the rest of it for each element. The nodes come in the text's order.
  const loops: { bodyAt: number; end: number }[] = [];
  for (const each of node.descendantsOfType(["for_expr", "function_call"])) {
    const { startIndex, endIndex } = each;
    while ((loops.at(-1)?.end ?? Infinity) <= startIndex) loops.pop();
    const inLoop = loops.some(({ bodyAt }) => bodyAt <= startIndex);
    if (each.type === "for_expr") {
      if (inLoop) costs.set("for", { is: "nested_loops" });
      const intro = each.firstNamedChild?.namedChildren.find(({ type }) => type === "for_intro");
      loops.push({ bodyAt: intro?.endIndex ?? endIndex, end: endIndex });
      continue;
    }
    const name = each.firstNamedChild?.text ?? "";
    if (FILES.test(name) || (inLoop && READS.test(name))) costs.set(name, { is: "files", name });
    else if (name === "bcrypt") costs.set(name, { is: "bcrypt", name });
    else if (PAIRS.test(name)) costs.set(name, { is: "pairs", name });
    else if (inLoop && SEARCHES.test(name)) costs.set(name, { is: "search_in_loop", name });
  }
  return [...costs.values()];
}
