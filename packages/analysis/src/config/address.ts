const PROVIDER = /(^|\.)provider\["(?:[^"]*\/)?([^"/]+)"\]/;
const KEY = /\["(?:[^"\\]|\\.)*"\]|\[\d+\]/g;
const SUFFIX = / ?\(.*$/s;
const MODULES = /^(?:module\.[^.]+\.)*/;

/** `module.a.b.c`, from `module.a["x"].b.c[0] (destroy)`. */
export const blockAddress = (address: string): string =>
  address.replace(PROVIDER, "$1provider.$2").replace(KEY, "").replace(SUFFIX, "");

/** The prefix of the module that declares it, and its address in there. */
export function splitAddress(address: string): [prefix: string, local: string] {
  const prefix = MODULES.exec(address)?.[0] ?? "";
  return [prefix, address.slice(prefix.length)];
}

export const isWithin = (address: string, outer: string): boolean =>
  address === outer || (address.startsWith(`${outer}.`) && splitAddress(outer)[1].startsWith("module."));
