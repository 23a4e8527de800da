import { existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { inCheckout, printAsText, reasonOf, run, warn } from "./runner.mjs";

function takeRelease(file) {
  // In a process of its own, because Node decides at its start whether to obey HTTPS_PROXY.
  const env = { ...process.env, NODE_USE_ENV_PROXY: "1", NODE_NO_WARNINGS: "1" };
  run(process.execPath, [inCheckout("deploy/ci/action/download.mjs"), file], env);
  run(file, ["--version"]);
}

function build() {
  const places = (process.env.PATH ?? "").split(path.delimiter);
  if (!places.some((place) => existsSync(path.join(place, "npm")))) throw new Error("there is no npm on PATH");
  try {
    run(process.execPath, [inCheckout("scripts/prepare.mjs")]);
  } catch (error) {
    printAsText(reasonOf(error));
    throw new Error("the build failed, as this step's log shows");
  }
}

/** Makes `file` start tfwalk. */
export function install(file) {
  try {
    takeRelease(file);
  } catch (error) {
    const noRelease = `No released executable is used, because ${reasonOf(error)}.`;
    if (noRelease.includes("does not match")) warn(noRelease);
    else printAsText(noRelease);

    const entry = inCheckout("dist/tfwalk.js");
    try {
      if (!existsSync(entry)) build();
    } catch ({ message }) {
      throw new Error(`tfwalk cannot be built, because ${message}. ${noRelease}`);
    }
    // With the runner's own Node, because the job may have none, or choose an old one.
    writeFileSync(file, `#!${process.execPath}\nimport(${JSON.stringify(pathToFileURL(entry))});\n`, { mode: 0o755 });
  }
}
