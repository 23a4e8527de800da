// dependency-cruiser's rules for what a package may import. Tests may import anything.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";

/** A package imports only from the layers before its own, so there can be no cycle. */
const LAYERS = [
  ["model"],
  ["host", "log"],
  ["stream", "trace", "analysis"],
  ["present"],
  ["store", "web"],
  ["export"],
  ["tailer", "parser", "exporter", "library"],
  ["server"],
  ["wrapper"],
  ["cli"],
];

const workspaces = ["packages", "services"]
  .flatMap((parent) => readdirSync(parent).map((name) => ({ name, directory: `${parent}/${name}` })))
  .filter(({ directory }) => existsSync(`${directory}/package.json`))
  .map((workspace) => ({
    ...workspace,
    ...JSON.parse(readFileSync(`${workspace.directory}/package.json`)),
    name: workspace.name,
  }));

const layerOf = (name) => LAYERS.findIndex((layer) => layer.includes(name));
const within = (names) => `^(packages|services)/(${names.join("|")})/`;
const rule = (name, comment, from, to) => ({ name, comment, severity: "error", from, to });

function rulesOf({ name, directory, dependencies = {}, exports = {} }) {
  if (layerOf(name) < 0) throw new Error(`Give ${directory} a place among the LAYERS of scripts/lint/packages.mjs.`);
  const below = LAYERS.slice(0, layerOf(name)).flat();
  const declared = Object.keys(dependencies).flatMap((other) => /^@tfwalk\/(.+)/.exec(other)?.[1] ?? []);
  const entryPoints = Object.values(exports).filter((file) => !file.includes("*"));
  const [own, anyPackage] = [{ path: `^${directory}/` }, "^(packages|services)/"];
  return [
    rule("one-way", "A package imports only from the layers below it.", own, {
      path: anyPackage,
      pathNot: within([name, ...below]),
    }),
    rule("undeclared-sibling", "List it in the importer's package.json.", own, {
      path: anyPackage,
      pathNot: within([name, ...declared]),
    }),
    rule(
      "entry-points-only",
      "Import an entry point that the package names in its exports.",
      { pathNot: own.path },
      { ...own, pathNot: ["^$", ...entryPoints.map((file) => `^${path.posix.join(directory, file)}$`)] },
    ),
  ];
}

export const options = {
  doNotFollow: { path: "node_modules" },
  exclude: { path: "^(packages|services)/[^/]+/(test/|[^/]+\\.mjs$)" },
  tsConfig: { fileName: "tsconfig.json" },
  enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "require", "node", "default"] },
};

export default {
  options: { ...options, tsPreCompilationDeps: true },
  forbidden: [
    ...workspaces.flatMap(rulesOf),
    rule(
      "no-path-out-of-package",
      "Import another package by its name.",
      { path: "^((?:packages|services)/[^/]+)/" },
      { dependencyTypes: ["local"], pathNot: ["^$1/", "^package\\.json$"] },
    ),
    rule(
      "undeclared-package",
      "List it in the importer's package.json.",
      {},
      { dependencyTypes: ["npm-no-pkg", "npm-unknown"] },
    ),
    rule(
      "core-has-no-io",
      "A replay must give the same spans, so these know nothing of where a log comes from or where spans go.",
      { path: "^packages/trace/src/", pathNot: "^packages/trace/src/(input|otlp)/" },
      { path: "^packages/(host/src/(?!context/)|trace/src/(input|otlp)/)" },
    ),
    rule(
      "no-words-in-rules",
      "Return facts, and word them in present.",
      { path: "^packages/analysis/src/rules/" },
      { path: "^packages/model/src/phrase" },
    ),
    rule("unresolved", "There is no such module.", {}, { couldNotResolve: true }),
    rule(
      "model-imports-nothing",
      "Not even Node's modules. Only the shapes of what is stored need a library.",
      { path: "^packages/model/src/(?!shape/)" },
      { pathNot: "^packages/model/src/(?!shape/)" },
    ),
    rule(
      "flags-stay-in-cli",
      "Other packages take plain options.",
      { pathNot: "^services/cli/" },
      { path: "node_modules/commander/" },
    ),
    {
      name: "cli-is-only-flags-and-commands",
      comment: "Move it to the package whose job it is.",
      severity: "error",
      from: {},
      // Every module has fewer dependents than this: the rule is about where it is.
      module: {
        path: "^services/cli/",
        pathNot: "^services/cli/src/((main|program|quick-program|execute)\\.ts$|flags/|commands/)",
        numberOfDependentsLessThan: 100,
      },
    },
  ],
};
