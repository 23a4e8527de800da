// What a vertex's name says. Keys can hold anything, so they are taken out before the rest is looked at.

const KEY = /\["(?:[^"\\]|\\.)*"\]|\[\d+\]/g;
const SUFFIX = /(?: ?\([^()"]*\)| #\d+)+$/;
const RESOURCE = /^((?:module\.[^.]+\.)*)(data\.|ephemeral\.|action\.|list\.)?([^.]+)\.[^.]+(?:\.\d+)?$/;
const PROVIDER = /^(?:module\.[^.]+\.)*provider(?:\["(?:[^"]*\/)?([^"/]+)"\]|\.([^.]+))(?:\.([^.]+))?$/;
const TRIGGERED = " triggered by ";
const ACTION = /^((?:[^\s"]|"(?:[^"\\]|\\.)*")+) triggered by /;
const MODULES = /^(?:module\.[^.]+(?:\.|$))+/;
const ROLES = new Map<string, Role>([
  ["local", "local"],
  ["var", "variable"],
  ["output", "output"],
  ["check", "check"],
]);
const NOT_RESOURCE_TYPES = new Set([
  "var",
  "local",
  "output",
  "provider",
  "provisioner",
  "meta",
  "module",
  "check",
  "action",
]);

/** What a vertex that is no resource or provider stands for. */
export type Role =
  "local" | "variable" | "output" | "check" | "module_open" | "module_close" | "provider_close" | "root";

export interface ProviderName {
  type: string;
  alias?: string;
  /** Where a resource's provider is configured, if not in the root module. */
  module?: string;
}

export interface ParsedName {
  /** Without suffixes such as `(destroy)`. */
  address: string;
  suffix: string;
  /** Without any instance key: the block of configuration. */
  block: string;
  resourceType?: string;
  isData: boolean;
  /** Of an action or a list block. Neither logs when its work begins. */
  does?: "invoke" | "list";
  role?: Role;
  /** It stands for all the instances of its block. */
  forBlock: boolean;
  /** It destroys its resource. */
  destroys: boolean;
  provider?: ProviderName;
  /** The provider that a resource has unless the log says otherwise. */
  impliedProvider?: ProviderName;
}

const MAX_REMEMBERED = 50_000;
/** Each walk visits the same names again. */
const parsed = new Map<string, ParsedName>();

export function parseName(name: string): ParsedName {
  let parts = parsed.get(name);
  if (!parts) {
    if (parsed.size >= MAX_REMEMBERED) parsed.clear();
    parts = partsOf(name);
    parsed.set(name, parts);
  }
  return parts;
}

function partsOf(name: string): ParsedName {
  const suffix = name.endsWith(")") || name.includes(" #") ? (SUFFIX.exec(name.slice(-200))?.[0] ?? "") : "";
  const whole = name.slice(0, name.length - suffix.length);
  const address = whole.includes(TRIGGERED) ? (ACTION.exec(whole)?.[1] ?? whole) : whole;
  const provider = address.includes("provider") ? parseProvider(address) : undefined;
  const block = !provider && address.includes("[") ? address.replace(KEY, "") : address;
  const resource = provider ? null : RESOURCE.exec(block);
  const resourceType = resource?.[3] !== undefined && !NOT_RESOURCE_TYPES.has(resource[3]) ? resource[3] : undefined;
  const impliedProvider =
    resourceType === undefined ? undefined : { type: resourceType.replace(/_.*/, ""), alias: undefined };
  return {
    address,
    suffix,
    block,
    resourceType,
    isData: resource?.[2] === "data." || resource?.[2] === "ephemeral.",
    does: resource?.[2] === "action." ? "invoke" : resource?.[2] === "list." ? "list" : undefined,
    role: resourceType === undefined ? roleOf(block, suffix, provider) : undefined,
    forBlock: suffix.includes("expand") || suffix.includes("prepare state"),
    destroys: suffix.includes("destroy"),
    provider,
    impliedProvider,
  };
}

function roleOf(block: string, suffix: string, provider: ProviderName | undefined): Role | undefined {
  const closes = suffix.includes("close");
  if (provider) return closes ? "provider_close" : undefined;
  if (block === "root") return "root";
  const local = block.replace(MODULES, "");
  if (local === "") return closes ? "module_close" : "module_open";
  return ROLES.get(local.slice(0, local.indexOf(".")));
}

export function parseProvider(address: string): ProviderName | undefined {
  const [, fromAddress, fromName, alias] = PROVIDER.exec(address) ?? [];
  const type = fromAddress ?? fromName;
  return type === undefined ? undefined : { type, alias };
}

export const providerLabel = ({ type, alias }: ProviderName): string => (alias ? `${type}.${alias}` : type);

/** `a.b`, from `a.b[0]` or, as versions before 0.11 write it, `a.b.0`. */
export const withoutLastKey = (address: string): string =>
  address.replace(/(?:\["(?:[^"\\]|\\.)*"\]|\[\d+\]|\.\d+)$/, "");

/** `module.a[0].module.b`, or nothing in the root module. */
export function moduleOf(address: string): string | undefined {
  if (!address.startsWith("module.")) return undefined;
  return /^(?:module\.[^.[]+(?:\["(?:[^"\\]|\\.)*"\]|\[\d+\])?\.)+/.exec(address)?.[0].slice(0, -1);
}

/** A trace viewer shows some 25 characters of a name, and a provider's registry would fill them. */
export const displayName = (name: string): string =>
  name.includes('provider["') ? name.replace(/(^|\.)provider\["(?:[^"]*\/)?([^"/]+)"\]/, "$1provider.$2") : name;

/** Stands for the trigger of a replacement that the command line asked for. */
export const REPLACE_FLAG = "-replace";

export const expanderName = (block: string): string => `${block} (expand)`;
export const destroyerName = (address: string): string => `${address} (destroy)`;

/** `a.b[1]`, from `a.b.1`. */
export const withBracketedIndex = (address: string): string => address.replace(/\.(\d+)$/, "[$1]");

/** Of a variable's vertex. OpenTofu calls the one that checks its `validation` blocks a reference. */
export const validatesVariable = (suffix: string): boolean => /validation|reference/.test(suffix);

/** It runs inside Terraform, with no process and no logged calls. */
export const isBuiltInProvider = (type: string | undefined): boolean => type === "terraform";

/** `module.a.module.b`, from `a.b`, as the module installer calls it. */
export const moduleAddressOf = (key: string): string => `module.${key.replaceAll(".", ".module.")}`;

export const hasHiddenKey = (address: string): boolean => /\["#[\da-f]{12}"\]/.test(address);
