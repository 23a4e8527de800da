// The directory that a run worked in, which Terraform logs only as `-chdir`, and Terragrunt beside each line.
import path from "node:path";
import { LIMITS } from "../limits.ts";
import { hash } from "../scrub/hash.ts";
import type { Scrubber } from "../scrub/scrubber.ts";

export interface Unit {
  name: string;
  /** The units that it depends on, where Terragrunt has said. */
  after?: string[];
}

/** What Terragrunt has said of the units that it is about to run. */
export interface Stack {
  /** Enough to recognise the directory that holds them, which is a machine's own and so is not kept. */
  root?: { length: number; digest: string };
  units: Unit[];
}

/** A hook of a unit that has no open run. `key` is that of the unit's stream. */
export interface PendingHook {
  key: string;
  name: string;
}

const DIRECTORY = /^[ -~\u0080-\uffff]+$/;
const ABSOLUTE = /^(?:[/~]|[A-Za-z]:)/;
const ROOT = /(?:^|[ =])(?:Stack at (.{1,500}):|The stack at (.{1,500}) will be processed in the following order.*)$/;
const LISTED = /(?:^|[ =])- (?:Unit|Module) (\S.{0,500})$/;
const WITH_DEPENDENCIES = / => (?:Unit|Module) (.{1,500}?) \(excluded: [\w ,:]{1,60}dependencies: \[(.*)\]\)$/;

/** Terragrunt runs Terraform in a copy of the unit, inside the unit's own directory. */
const tidy = (directory: string): string =>
  path.posix
    .normalize(directory.replaceAll("\\", "/").replace(/(?:^|\/)\.terragrunt-cache\/.*/, ""))
    .replace(/\/$/, "");

/** Never an absolute path: of one that is in no known stack, only the last name is kept. */
export function unitName(directory: string, scrub: Scrubber, stack?: Stack): string | undefined {
  const whole = tidy(directory);
  const clean = (name: string) => (name === "." ? undefined : scrub.word(name, DIRECTORY)?.replace(/\p{C}/gu, " "));
  if (!ABSOLUTE.test(whole)) return clean(whole);
  const { root, units = [] } = stack ?? {};
  if (root && whole[root.length] === "/" && hash(whole.slice(0, root.length)) === root.digest)
    return clean(whole.slice(root.length + 1));
  const segments = whole.split("/");
  const endings = segments.slice(1).map((_, at) => clean(segments.slice(at + 1).join("/")));
  return endings.find((ending) => units.some(({ name }) => name === ending)) ?? endings.at(-1);
}

export function unitAt(directory: string, scrub: Scrubber, stack?: Stack): Unit | undefined {
  const name = unitName(directory, scrub, stack);
  if (name === undefined) return undefined;
  return structuredClone(stack?.units.find((unit) => unit.name === name)) ?? { name };
}

/** It runs for most lines, and a search is quick where its first letter is rare. */
export const mayDescribeStack = (line: string): boolean =>
  line.includes("Unit ") || line.includes("Module ") || line.includes("k at ");

/** Terragrunt lists its units at any level, and their dependencies from debug level. */
export function readStackLine(line: string, scrub: Scrubber, stack: Stack = { units: [] }): Stack | undefined {
  const [, debugRoot, listRoot] = ROOT.exec(line) ?? [];
  const root = debugRoot ?? listRoot;
  if (root) return { ...stack, root: { length: tidy(root).length, digest: hash(tidy(root)) } };

  const [, directory, dependencies] = WITH_DEPENDENCIES.exec(line) ?? LISTED.exec(line) ?? [];
  const name = directory && unitName(directory, scrub, stack);
  if (!name) return undefined;
  const known = stack.units.find((unit) => unit.name === name);
  if (!known && stack.units.length >= LIMITS.units) return undefined;
  const unit = known ?? { name };
  if (!known) stack.units.push(unit);
  const after = dependencies?.split(", ").filter(Boolean);
  if (after && after.length <= LIMITS.namesPerEvent)
    unit.after = after.flatMap((each) => unitName(each, scrub, stack) ?? []);
  return stack;
}
