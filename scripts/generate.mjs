// `npm run generate`: writes what follows from the TypeScript types. The type checker is too slow for every build, so
// the results are kept in git, and test/schemas.test.ts holds them to the types with --check.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { generateDtsBundle } from "dts-bundle-generator";
import {
  createFormatter,
  createParser,
  createProgram,
  DEFAULT_CONFIG,
  SchemaGenerator,
  StringType,
} from "ts-json-schema-generator";
import ts from "typescript";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

function schemas() {
  const config = {
    ...DEFAULT_CONFIG,
    path: "services/server/src/openapi/answers.ts",
    tsconfig: "tsconfig.json",
    skipTypeCheck: true,
  };
  const program = createProgram(config);
  const phraseAsString = {
    supportsNode: (node) => ts.isClassDeclaration(node) && node.name?.text === "Phrase",
    createType: () => new StringType(),
  };
  const parser = createParser(program, config, (chain) => chain.addNodeParser(phraseAsString));
  const { Answers, ...definitions } = new SchemaGenerator(
    program,
    parser,
    createFormatter(config),
    config,
  ).createSchema("Answers").definitions;
  // A later release may add a field to any object. The generator's own setting for that loses inherited fields under `Omit`.
  const open = (key, value) => (key === "additionalProperties" && value === false ? undefined : value);
  return `${JSON.stringify({ answers: Answers.properties, definitions }, open, 2)}\n`;
}

/** The bundler takes what it finds through node_modules for compiled, so it is given the workspaces by their paths. */
function configWithPaths() {
  const paths = readdirSync("packages").flatMap((directory) => {
    const { name, exports } = JSON.parse(readFileSync(`packages/${directory}/package.json`));
    return Object.entries(exports).map(([entry, file]) => [
      name + entry.slice(1),
      [path.resolve("packages", directory, file)],
    ]);
  });
  const config = { extends: path.resolve("tsconfig.json"), compilerOptions: { paths: Object.fromEntries(paths) } };
  const file = "node_modules/.cache/tsconfig.library.json";
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify(config));
  return file;
}

function libraryTypes() {
  const entry = { filePath: "services/library/src/api.ts", output: { noBanner: true } };
  const [types] = generateDtsBundle([entry], { preferredConfigPath: configWithPaths() });
  return `// Written by "npm run generate".\n${types.replace(/^declare class Phrase \{.*?^\}/ms, "type Phrase = string;")}`;
}

const FILES = {
  "services/server/src/openapi/generated.json": schemas,
  "services/library/generated.d.ts": libraryTypes,
};

for (const [file, generate] of Object.entries(FILES)) {
  if (!process.argv.includes("--check")) writeFileSync(file, generate());
  else if (readFileSync(file, "utf8") !== generate()) {
    console.error(`${file} is out of date. Run: npm run generate`);
    process.exitCode = 1;
  }
}
