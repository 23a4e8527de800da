// The tree of module calls, from the root down.
import { readFile, realpath, stat } from "node:fs/promises";
import path from "node:path";
import type { Tool } from "@tfwalk/model";
import { argumentOf, type Declarations } from "./declarations.ts";
import { DirectoryReader, type GapReason } from "./directory.ts";
import { LIMITS } from "./limits.ts";

export interface Module {
  /** `module.a.module.b.`, and nothing for the root. */
  prefix: string;
  /** Relative to the root module, with forward slashes. */
  directory: string;
  declarations: Declarations;
  parent?: Module;
  /** `module.b`: its call in the parent. */
  call?: string;
  /** `init` downloaded it, or a module above it. */
  downloaded: boolean;
  /** Every file of it was read. */
  whole: boolean;
}

/** A file that was not read whole, or a module call, by its address, that was not read. */
export interface Gap {
  what: string;
  reason: GapReason;
}

export interface ReadOptions {
  /** Decides whether `.tofu` files count. They do unless this is Terraform. */
  tool?: Tool;
  /** The value of `TF_DATA_DIR`. */
  dataDirectory?: string;
}

export const LOCAL_SOURCE = /^\.\.?[/\\]/;

/** Where `init` put each module, by its key: `a.b` for `module.a.module.b`. */
async function installedModules(dataDirectory: string): Promise<Map<string, string>> {
  const manifest = path.join(dataDirectory, "modules", "modules.json");
  try {
    const stats = await stat(manifest);
    if (!stats.isFile() || stats.size > LIMITS.totalBytes) return new Map();
    const entries: { Key: string; Dir: unknown }[] = JSON.parse(await readFile(manifest, "utf8")).Modules;
    return new Map(entries.flatMap(({ Key, Dir }) => (typeof Dir === "string" ? [[Key, Dir]] : [])));
  } catch {
    // Each module that needed it is then a gap.
    return new Map();
  }
}

/** Gives nothing if the directory holds no configuration. */
export async function readModules(
  directory: string,
  options: ReadOptions,
): Promise<{ modules: Map<string, Module>; gaps: Gap[] } | undefined> {
  const root = await realpath(directory).catch(() => undefined);
  const reader = new DirectoryReader(options.tool);
  if (!root || (await reader.read(root)).fileCount === 0) return undefined;
  const installed = await installedModules(path.resolve(root, options.dataDirectory || ".terraform"));
  const modules = new Map<string, Module>();
  const gaps = new Map<string, GapReason>();

  async function visit(place: Omit<Module, "declarations" | "whole">, above: string[]): Promise<GapReason | undefined> {
    if (modules.size > LIMITS.moduleCalls) return "too_many_modules";
    const real = await realpath(path.resolve(root as string, place.directory)).catch(() => undefined);
    if (!real) return "not_installed";
    if (above.includes(real)) return "cycle";
    const { declarations, unread, fileCount } = await reader.read(real);
    if (fileCount === 0) return "not_installed";
    // Terraform resolves the links in a local source, and logs the path that results.
    const shown = place.downloaded ? path.resolve(root as string, place.directory) : real;
    const directory = path.relative(root as string, shown).replaceAll(path.sep, "/");
    const module: Module = { ...place, directory, declarations, whole: unread.length === 0 };
    modules.set(module.prefix, module);
    for (const { file, reason } of unread) gaps.set(path.posix.join(directory, file), reason);

    for (const [call, declaration] of declarations) {
      if (!call.startsWith("module.")) continue;
      const address = module.prefix + call;
      const source = argumentOf(declaration, "source")?.strings[0] ?? "";
      const local = LOCAL_SOURCE.test(source);
      const found = local ? path.posix.join(directory, source.replace(/\\+/g, "/")) : installed.get(keyOf(address));
      const child = { prefix: `${address}.`, parent: module, call, downloaded: module.downloaded || !local };
      const gap = found === undefined ? "not_installed" : await visit({ ...child, directory: found }, [...above, real]);
      if (gap) gaps.set(address, gap);
    }
    return undefined;
  }

  await visit({ prefix: "", directory: "", downloaded: false }, []);
  return { modules, gaps: [...gaps].map(([what, reason]) => ({ what, reason })) };
}

const keyOf = (address: string): string => address.replace(/module\.([^.]+)/g, "$1");
