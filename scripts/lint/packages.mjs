// dependency-cruiser's rules for what a package may import. Tests may import anything.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";

/** From a log to its spans. These import only each other, and know nothing of where either comes from or goes. */
const CORE = ["model", "shape", "context", "tflog", "walks", "alerts", "engine"];

/** A package imports only from the layers before its own, so there can be no cycle. */
const LAYERS = [
  ["model"],
  ["shape"],
  ["tflog", "config", "context", "service"],
  ["walks", "stream", "otlp"],
  ["alerts"],
  ["engine"],
  ["metrics", "report"],
  ["history"],
  ["trends", "live"],
  ["input", "sinks"],
  ["query"],
  ["tailer", "parser", "exporter", "server"],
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
  // An alert is sent with the HTTP client that all share.
  const core = name === "alerts" ? [...CORE, "service"] : CORE;
  const allowed = CORE.includes(name) ? below.filter((other) => core.includes(other)) : below;
  const declared = Object.keys(dependencies).flatMap((other) => /^@tfwalk\/(.+)/.exec(other)?.[1] ?? []);
  const entryPoints = Object.values(exports).filter((file) => !file.includes("*"));
  const [own, anyPackage] = [{ path: `^${directory}/` }, "^(packages|services)/"];
  return [
    rule("one-way", "A package imports only from the layers below it.", own, {
      path: anyPackage,
      pathNot: within([name, ...allowed]),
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
      "facts-before-words",
      "Return facts, and word them in present. Only the three files that put a report or a diff together may call it.",
      { path: "^packages/report/src/", pathNot: "/(present/|analyse\\.ts|job/analyse-job\\.ts|diff/compare\\.ts)" },
      { path: "^packages/report/src/present/" },
    ),
    rule(
      "no-words-in-rules",
      "Return facts.",
      { path: "^packages/report/src/rules/" },
      { path: "/report/src/format/" },
    ),
    rule("unresolved", "There is no such module.", {}, { couldNotResolve: true }),
    rule(
      "model-imports-nothing",
      "Not even Node's modules.",
      { path: "^packages/model/" },
      { pathNot: "^packages/model/" },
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
        pathNot: "^services/cli/src/(main\\.ts$|flags/|commands/)",
        numberOfDependentsLessThan: 100,
      },
    },
  ],
};
