// What a command's flags say of the work that it does. No value leaves, but for a target's block.
import { LIMITS } from "../limits.ts";
import { hash } from "../scrub/hash.ts";
import type { Scrubber } from "../scrub/scrubber.ts";
import { parseName } from "../vocabulary/names.ts";

const TAKES_VALUE =
  /^(?:var|var-file|(?:target|exclude)(?:-file)?|invoke|replace|parallelism|lock-timeout|state|state-out|backup|out|generate-config-out|json-into)$/;
const SELECTS = ["target", "target-file", "exclude", "exclude-file", "invoke"];
const FALSE = /^(?:false|f|0)$/i;

export interface Arguments {
  /** By name, each value that a flag is given. That of a bare one is `true`. */
  flags: Map<string, string[]>;
  /** The other words after the command. */
  operands: string[];
}

/** `words` are those after the command. */
export function parseArguments(words: string[]): Arguments {
  const parsed: Arguments = { flags: new Map(), operands: [] };
  for (let at = 0; at < words.length; at++) {
    const word = words[at] ?? "";
    const [, name, value] = /^--?([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (name === undefined) parsed.operands.push(word);
    else {
      const values = parsed.flags.get(name) ?? [];
      values.push(value ?? (TAKES_VALUE.test(name) ? (words[++at] ?? "") : "true"));
      parsed.flags.set(name, values);
    }
  }
  return parsed;
}

/** The last one counts. Undefined where it is not given. */
export function isOn({ flags }: Arguments, name: string): boolean | undefined {
  const value = flags.get(name)?.at(-1);
  return value === undefined ? undefined : !FALSE.test(value);
}

/** With a plan file, the approval has been given already. */
export const asksApproval = (command: string, args: Arguments): boolean =>
  (command === "apply" || command === "destroy") &&
  args.operands.length === 0 &&
  isOn(args, "input") !== false &&
  !["auto-approve", "force", "json"].some((name) => isOn(args, name));

/** An instance's key may be secret, and could be found from a hash by trying candidates. */
const withEmptyKeys = (address: string): string =>
  address.replace(/\["(?:[^"\\]|\\.){0,1000}"\]|\[\d+\]/g, "[]").replace(/\[".*/s, "");

/** Other targets are other work. */
const selection = (addresses: string[]): string => hash(addresses.map(withEmptyKeys).sort().join("\n"), 7);

/** The blocks and module calls that `-target` names, unless there are more than it shows. */
export function targetsOf({ flags }: Arguments, scrub: Scrubber): string[] | undefined {
  const blocks = [...new Set(flags.get("target")?.map((address) => withEmptyKeys(address).replaceAll("[]", "")))];
  const names = blocks.flatMap((block) => {
    const { resourceType, role } = parseName(block);
    return ((resourceType || role === "module_open") && scrub.name(block)) || [];
  });
  const isWhole = names.length === blocks.length && names.length <= LIMITS.namesPerEvent && !flags.has("target-file");
  return isWhole && names.length > 0 ? names : undefined;
}

/** The value of `terraform.mode`. */
export function modeOf(command: string, args: Arguments): string {
  if (command === "apply" && args.operands.length > 0) return "saved plan";
  const parts = [
    ...["destroy", "refresh-only"].flatMap((name) => (isOn(args, name) ? `-${name}` : [])),
    ...(isOn(args, "refresh") === false ? ["-refresh=false"] : []),
    ...SELECTS.flatMap((name) => {
      const values = args.flags.get(name);
      // A list's file is often a temporary one.
      return !values ? [] : name.endsWith("-file") ? `-${name}` : `-${name}:${selection(values)}`;
    }),
  ];
  return parts.join(" ") || "normal";
}
