// A file's syntax tree, reduced to names, lines and references.
import type { Node } from "web-tree-sitter";
import { type Cost, costsIn } from "./costs.ts";
import { parserOfFile } from "./parser.ts";
import { type Reference, referencesIn } from "./references.ts";

/** An argument, or a nested block with all that is in it. */
export interface Argument {
  name: string;
  line: number;
  references: Reference[];
  /** Its strings, kept only for the arguments that name something. */
  strings: string[];
  /** Not read from JSON. */
  costs?: Cost[];
}

export interface Block {
  type: string;
  labels: string[];
  line: number;
  arguments: Argument[];
  /** Only of the blocks that declare things inside them. */
  blocks: Block[];
}

export interface FileBlocks {
  /** Those at the top level. */
  blocks: Block[];
  /** None was left out for its syntax. */
  whole: boolean;
}

export const NAMING_ARGUMENTS = new Set(["source", "alias", "depends_on", "provider"]);
const DECLARING_BLOCKS = new Set(["terraform", "check"]);

const lineOf = (node: Node): number => node.startPosition.row + 1;
const ofType = (nodes: Node[], ...types: string[]): Node[] => nodes.filter((node) => types.includes(node.type));
const membersOf = (children: Node[]): Node[] =>
  ofType(ofType(children, "body")[0]?.namedChildren ?? [], "attribute", "block");

function readArgument(node: Node, text: string): Argument {
  const [first, second] = node.namedChildren;
  const name = first?.text === "dynamic" && node.type === "block" ? labelOf(second) : (first?.text ?? "");
  const strings = NAMING_ARGUMENTS.has(name) ? node.descendantsOfType("string_lit").map(labelOf) : [];
  return { name, line: lineOf(node), references: referencesIn(node, text), strings, costs: costsIn(node, text) };
}

const labelOf = (node: Node | undefined): string => node?.text.replace(/^"|"$/g, "") ?? "";

function readBlock(node: Node, text: string, nested: boolean): Block {
  const children = node.namedChildren;
  const [type = "", ...labels] = ofType(children, "identifier", "string_lit").map(labelOf);
  const members = membersOf(children);
  const inner = !nested && DECLARING_BLOCKS.has(type) ? ofType(members, "block") : [];
  return {
    type,
    labels,
    line: lineOf(node),
    arguments: members.map((member) => readArgument(member, text)),
    blocks: inner.map((block) => readBlock(block, text, true)),
  };
}

/** The first line of a top-level block, or a comment, heredoc or string in which such a line would be only text. */
const BLOCK_START =
  /(?:#|\/\/).*|\/\*[\s\S]*?(?:\*\/|$(?![\s\S]))|<<-?(\S+)\r?\n[\s\S]*?(?:^[ \t]*\1[ \t\r]*$|$(?![\s\S]))|"(?:[^"\\\n]|\\.)*"?|^(?=[a-z]+[ \t]+["\w].*\{|(?:locals|terraform)[ \t]*\{|[ \t]+(?:resource|module|variable|output)[ \t]+")()[ \ta-z]/gm;

const movedDown = (block: Block, lines: number): Block => ({
  ...block,
  line: block.line + lines,
  arguments: block.arguments.map((argument) => ({ ...argument, line: argument.line + lines })),
  blocks: block.blocks.map((inner) => movedDown(inner, lines)),
});

/** A file that does not parse is read block by block: the grammar's own recovery can put one block inside another. */
export async function parseBlocks(text: string): Promise<FileBlocks> {
  const parse = await parserOfFile();
  const blocksIn = (part: string) =>
    parse(part, (root, parsed) =>
      ofType(membersOf(root.namedChildren), "block").map((block) => readBlock(block, parsed, false)),
    );
  const all = blocksIn(text);
  if (all) return { blocks: all, whole: true };
  const starts = [...text.matchAll(BLOCK_START)].flatMap((match) => (match[2] === undefined ? [] : match.index));
  let lines = 0;
  const blocks = [0, ...starts].flatMap((start, at) => {
    const part = text.slice(start, starts[at]);
    const found = blocksIn(part)?.map((block) => movedDown(block, lines));
    lines += part.split("\n").length - 1;
    return found ?? [];
  });
  return { blocks, whole: false };
}
