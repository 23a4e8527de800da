import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";

const fromRoot = (name) => fileURLToPath(new URL(`../../${name}`, import.meta.url));

export const OWN_LOGS = fromRoot("test/fixtures/logs");
/** Beside the checkout, and often absent. */
export const RECORDED_CORPUS = fromRoot("../shared/corpus/recorded");

/** The logs in a directory, unpacked. */
export const logsIn = (directory) =>
  (existsSync(directory) ? readdirSync(directory) : [])
    .filter((name) => /\.log(\.gz)?$/.test(name))
    .sort()
    .map((name) => {
      const bytes = readFileSync(path.join(directory, name));
      return { name: name.replace(/\.gz$/, ""), bytes: name.endsWith(".gz") ? gunzipSync(bytes) : bytes };
    });
