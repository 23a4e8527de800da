// `--path-attributes`: a path in which `{name}` stands for an attribute's value. Quick to load.
import path from "node:path";

const MAX_PLACEHOLDERS = 16;
const TOKEN = /\{([^{}/]*)\}|\*\*\/|\*+|[\^$.+?()[\]{}|\\]/g;

export interface PathTemplate {
  names: string[];
  /** A regular expression with a group for each name. */
  pattern: string;
}

/** A relative template fits the end of a path. Throws an error that says what is wrong with it. */
export function parsePathTemplate(text: string): PathTemplate {
  const template = /^\.\.?\//.test(text) ? path.resolve(text) : text;
  const names: string[] = [];
  const body = template.replace(TOKEN, (token, name: string | undefined) => {
    if (token === "{" || token === "}") throw new Error("A brace is unmatched.");
    if (token === "**/") return "(?:.*/)?";
    if (token.startsWith("*")) return "[^/]*";
    if (name === undefined) return `\\${token}`;
    if (!/^[a-z][\w.-]*$/i.test(name)) throw new Error(`{${name}} does not name an attribute, as {team} does.`);
    if (names.includes(name)) throw new Error(`{${name}} is there twice.`);
    names.push(name);
    return "([^/]+)";
  });
  if (names.length === 0) throw new Error("Expected a path with names in braces, such as logs/{team}/*.log.");
  if (names.length > MAX_PLACEHOLDERS) throw new Error(`At most ${MAX_PLACEHOLDERS} names are allowed.`);
  return { names, pattern: `${template.startsWith("/") ? "^" : "/"}${body}$` };
}

/** Nothing, if the file does not fit. */
export function attributesOfPath({ names, pattern }: PathTemplate, file: string): [string, string][] | undefined {
  const values = new RegExp(pattern, "s").exec(path.resolve(file).replaceAll(path.sep, "/"));
  return values ? names.map((name, at) => [name, values[at + 1] ?? ""]) : undefined;
}
