// The licences and notices of the packages whose code is in the bundles.
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";

const PACKAGE_DIRECTORY = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const LEGAL_FILE = /^(?:licen[cs]e|copying|notice)(?:$|[.-])/i;

/** A package that was imported, but of which nothing was used, is not in the bundle. */
function bundledPackages(metafiles) {
  const inputs = metafiles
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap((output) => Object.entries(output.inputs))
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0);
  return new Set(inputs.flatMap(([file]) => PACKAGE_DIRECTORY.exec(file)?.[0] ?? []));
}

function noticeOf(directory) {
  const { name, version, license, licenses, author } = JSON.parse(readFileSync(path.join(directory, "package.json")));
  const declared = license ?? licenses?.map(({ type }) => type).join(" OR ");
  const text = readdirSync(directory, { withFileTypes: true })
    .filter((entry) => entry.isFile() && LEGAL_FILE.test(entry.name))
    .map((entry) => readFileSync(path.join(directory, entry.name), "utf8").replaceAll("\r\n", "\n").trim())
    .join("\n\n");
  if (!declared && !text) throw new Error(`${name} has no licence, so it cannot be bundled.`);
  const by = author ? ` Its author is ${author.name ?? author}.` : "";
  return {
    heading: `${name} ${version}${declared ? ` (${declared})` : ""}`,
    text: text || `This package names its licence, ${declared}, and has no file with the text.${by}`,
  };
}

/** `metafiles` are esbuild's, with paths relative to `root`. Packages whose notices are the same share one. */
export function noticesOf(metafiles, root) {
  const notices = [...bundledPackages(metafiles)].map((directory) => noticeOf(path.resolve(root, directory)));
  const headingsByText = new Map();
  for (const { heading, text } of notices.sort((a, b) => a.heading.localeCompare(b.heading, "en"))) {
    headingsByText.set(text, (headingsByText.get(text) ?? new Set()).add(heading));
  }
  const sections = [...headingsByText].map(([text, headings]) => `${[...headings].join("\n")}\n\n${text}`);
  const count = new Set(notices.map(({ heading }) => heading)).size;
  return `${[`tfwalk includes these ${count} packages.`, ...sections].join(`\n\n${"=".repeat(80)}\n`)}\n`;
}
