// A rule whose pattern no longer fits the tree passes in silence, so each is shown a fault in a copy of the sources.
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { expect, it } from "vitest";
import { repositoryRoot, scratchDirectory } from "./support/workspace.ts";

function copyOfSources() {
  const copy = scratchDirectory();
  const [from, to] = [repositoryRoot, copy].map((root) => (name) => path.join(root, name));
  for (const name of ["packages", "services", "scripts", "package.json", "tsconfig.json", "knip.jsonc"]) {
    cpSync(from(name), to(name), { recursive: true, verbatimSymlinks: true });
  }
  mkdirSync(to("node_modules"));
  for (const name of readdirSync(from("node_modules"))) {
    const module = `node_modules/${name}`;
    // The workspaces' links are relative, so their copies lead to the copied sources.
    if (name === "@tfwalk") cpSync(from(module), to(module), { recursive: true, verbatimSymlinks: true });
    else symlinkSync(from(module), to(module));
  }
  return copy;
}

const runIn = async (cwd, tool, ...args) => execa(tool, args, { cwd, preferLocal: true, reject: false });

async function expectCaught(rules, faults) {
  const copy = copyOfSources();
  for (const [, file, line] of faults) {
    expect(existsSync(path.join(copy, file)) || file.includes("planted"), file).toBe(true);
    appendFileSync(path.join(copy, file), `${line}\n`);
  }
  const { stdout } = await runIn(copy, "depcruise", "-c", rules, "-T", "json", "packages", "services");
  const { violations, ruleSetUsed } = JSON.parse(stdout).summary;
  expect(violations.map(({ rule, from }) => `${rule.name} ${from}`)).toEqual(
    expect.arrayContaining(faults.map(([rule, file]) => `${rule} ${file}`)),
  );
  expect(new Set(faults.map(([rule]) => rule))).toEqual(new Set(ruleSetUsed.forbidden.map(({ name }) => name)));
}

it("refuses each kind of import that a package must not make", () =>
  expectCaught("scripts/lint/packages.mjs", [
    ["one-way", "packages/stream/src/planted.ts", 'import type { Tracer } from "@tfwalk/trace";'],
    ["core-has-no-io", "packages/trace/src/planted.ts", 'import "@tfwalk/host";'],
    ["undeclared-sibling", "services/exporter/src/planted.ts", 'import "@tfwalk/analysis/config";'],
    ["entry-points-only", "packages/store/src/planted.ts", 'import "../../model/src/span.ts";'],
    ["no-path-out-of-package", "packages/export/src/planted.ts", 'import "../../model/src/index.ts";'],
    ["undeclared-package", "packages/host/src/planted.ts", 'import "execa";'],
    ["no-words-in-rules", "packages/analysis/src/rules/planted.ts", 'import "@tfwalk/model/phrase";'],
    ["unresolved", "packages/log/src/planted.ts", 'import "@tfwalk/model/span";'],
    ["model-imports-nothing", "packages/model/src/planted.ts", 'import "node:fs";'],
    ["flags-stay-in-cli", "services/parser/src/planted.ts", 'import type { Command } from "commander";'],
    ["cli-is-only-flags-and-commands", "services/cli/src/planted.ts", "export {};"],
  ]));

it("refuses each import that would be loaded too soon", () =>
  expectCaught("scripts/lint/loading.mjs", [
    ["terraform-starts-first", "services/cli/src/program.ts", 'import "@tfwalk/trace";'],
    ["terraform-starts-first", "services/wrapper/src/run-wrapped.ts", 'import "@opentelemetry/sdk-node";'],
    ["terraform-starts-first", "services/wrapper/src/shim.ts", 'import "zod";'],
    ["no-kafka-without-brokers", "services/tailer/src/service.ts", 'import "@tfwalk/stream/kafka";'],
    ["no-kafka-without-brokers", "services/wrapper/src/run-worker.ts", 'import "ioredis";'],
    ["no-circle", "packages/trace/src/planted.ts", 'import "./planted.ts";'],
    ["no-parser-without-configuration", "packages/analysis/src/config/index.ts", 'import "./hcl/blocks.ts";'],
    ["only-commands-set-flags", "services/library/src/index.ts", 'import "@tfwalk/host/v8-flags";'],
  ]));

it("finds a file, an export and a dependency that nothing uses", async () => {
  const copy = copyOfSources();
  const inModel = (file) => path.join(copy, "packages/model", file);
  writeFileSync(inModel("src/planted.ts"), "export {};\n");
  appendFileSync(inModel("src/index.ts"), "export const plantedExport = 1;\n");
  const manifest = JSON.parse(readFileSync(inModel("package.json"), "utf8"));
  writeFileSync(
    inModel("package.json"),
    JSON.stringify({ ...manifest, dependencies: { ...manifest.dependencies, yaml: "*" } }),
  );
  const { stdout, exitCode } = await runIn(copy, "knip");
  expect(exitCode).toBe(1);
  expect(stdout).toContain("packages/model/src/planted.ts");
  expect(stdout).toContain("plantedExport");
  expect(stdout).toMatch(/yaml +packages\/model\/package.json/);
});
