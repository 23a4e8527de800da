import path from "node:path";
import { blockAddress, splitAddress } from "./address.ts";
import { argumentOf, BACKEND } from "./declarations.ts";
import { DependencyGraph, type DependsOn } from "./dependencies.ts";
import { type FileLine, fileLineIn } from "./file-line.ts";
import type { Cost } from "./hcl/costs.ts";
import { takesModuleKey } from "./instances.ts";
import { type Gap, LOCAL_SOURCE, type Module, type ReadOptions, readModules } from "./modules.ts";
import { explainWait, type Wait } from "./wait.ts";

/** Where a log says that a resource is declared. */
export interface LoggedLine {
  address: string;
  file: string;
  line: number;
}

/** Answers hold names and positions, and no other text of the configuration. An address's keys are ignored. */
export interface Configuration {
  /** What was not read. */
  gaps: Gap[];
  /** The root module's `backend` or `cloud` block. */
  backend: FileLine | undefined;
  fileLineOf(address: string): FileLine | undefined;
  /** Of an argument or a nested block, if it is written. */
  fileLineOfArgument(address: string, name: string): FileLine | undefined;
  /** The block's arguments that do something known to be slow. */
  costlyArguments(address: string): { name: string; source: FileLine; costs: Cost[] }[];
  /** Whether this module call's source is one that `init` downloads. */
  isDownloaded(call: string): boolean;
  /** Whether its arguments are made from the `count.index` or `each.key` of a module around it. */
  takesModuleKey(address: string): boolean;
  /** The block's or the call's own argument, and not that of a module around it. */
  dependsOn(address: string): DependsOn | undefined;
  /** Either can be a module call, which stands for all that is in it. */
  whyWaits(waiter: string, awaited: string): Wait;
  /** Whether this is what the log ran: some resource is where the log says, and none is elsewhere or gone. */
  matches(logged: Iterable<LoggedLine>): boolean;
}

function configurationOf(modules: Map<string, Module>, gaps: Gap[]): Configuration {
  const graph = new DependencyGraph(modules);

  function find(address: string) {
    const [prefix, local] = splitAddress(blockAddress(address));
    const module = modules.get(prefix);
    return { module, local, declaration: module?.declarations.get(local) };
  }

  function fileLineOf(address: string): FileLine | undefined {
    const { module, declaration } = find(address);
    return module && declaration && fileLineIn(module, declaration);
  }

  /** Says nothing of a resource that may be in a file that was not read. */
  function agrees({ address, file, line }: LoggedLine): boolean | undefined {
    const place = fileLineOf(address);
    if (!place) return find(address).module?.whole ? false : undefined;
    // The data directory can differ from one machine to the next.
    const comparable = place.downloaded ? path.posix.basename : path.posix.normalize;
    return place.line === line && comparable(place.file) === comparable(file.replaceAll("\\", "/"));
  }

  return {
    gaps,
    backend: fileLineOf(BACKEND),
    fileLineOf,
    fileLineOfArgument(address, name) {
      const { module, declaration } = find(address);
      const argument = argumentOf(declaration, name);
      return module && argument && fileLineIn(module, argument);
    },
    costlyArguments(address) {
      const { module, declaration } = find(address);
      if (!module || !declaration) return [];
      return declaration.arguments.flatMap(({ name, costs = [], ...place }) =>
        costs.length > 0 ? { name, source: fileLineIn(module, place), costs } : [],
      );
    },
    isDownloaded(call) {
      const source = argumentOf(find(call).declaration, "source")?.strings[0];
      return source !== undefined && !LOCAL_SOURCE.test(source);
    },
    takesModuleKey(address) {
      const { module, local } = find(address);
      return module !== undefined && takesModuleKey(module, local);
    },
    dependsOn: (address) => graph.dependsOn(blockAddress(address)),
    whyWaits: (waiter, awaited) => explainWait(graph, blockAddress(waiter), blockAddress(awaited)),
    matches(logged) {
      const verdicts = new Set(Array.from(logged, agrees));
      return verdicts.has(true) && !verdicts.has(false);
    },
  };
}

/** Reads a root module and the modules that it calls. Gives nothing if the directory holds no configuration. */
export async function readConfiguration(
  directory: string,
  options: ReadOptions = {},
): Promise<Configuration | undefined> {
  const read = await readModules(directory, options);
  return read && configurationOf(read.modules, read.gaps);
}
