import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";

const fromRoot = (name) => fileURLToPath(new URL(`../../${name}`, import.meta.url));

export const OWN_LOGS = fromRoot("test/fixtures/logs");
/** Beside the checkout, and often absent. No test depends on it: it only adds logs. */
const RECORDED_CORPUS = fromRoot("../shared/corpus/recorded");

/** The logs in a directory, unpacked. */
export const logsIn = (directory) =>
  (existsSync(directory) ? readdirSync(directory) : [])
    .filter((name) => /\.log(\.gz)?$/.test(name))
    .sort()
    .map((name) => {
      const bytes = readFileSync(path.join(directory, name));
      return { name: name.replace(/\.gz$/, ""), bytes: name.endsWith(".gz") ? gunzipSync(bytes) : bytes };
    });

/** The project's own logs, and those of the corpus where there is one. */
export const recordedLogs = () => [
  ...logsIn(OWN_LOGS),
  ...logsIn(RECORDED_CORPUS).map((log) => ({ ...log, name: `corpus-${log.name}` })),
];
