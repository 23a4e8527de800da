// `npm run executable [-- PLATFORM... | all]`: compiles the bundle, with Bun's runtime, into one file for each platform.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";

const BUN_VERSION = "1.4.5";
const PLATFORMS = ["linux-x64", "linux-arm64", "linux-x64-musl", "linux-arm64-musl", "darwin-x64", "darwin-arm64"];

const root = fileURLToPath(new URL("..", import.meta.url));
const [release, bundle, runtimes] = ["release", "release/bundle", "node_modules/.cache/bun"].map((to) => root + to);
const run = execa({ stdio: "inherit" });

const isMusl = process.platform === "linux" && !process.report.getReport().header.glibcVersionRuntime;
const here = `${process.platform}-${process.arch}${isMusl ? "-musl" : ""}`;
const given = process.argv.slice(2);
const wanted = given.includes("all") ? PLATFORMS : given.length > 0 ? given : [here];
const unknown = [here, ...wanted].find((platform) => !PLATFORMS.includes(platform));
if (unknown) {
  console.error(`There is no executable for ${unknown}. The platforms are ${PLATFORMS.join(", ")}.`);
  process.exit(2);
}

// Each is about 100 MB, so they are no dependency of the checkout. Bun's types bring its licence.
const packageOf = (platform) => `@oven/bun-${platform.replace("arm64", "aarch64")}`;
const bunFor = (platform) => path.join(runtimes, "node_modules", packageOf(platform), "bin/bun");
const packages = ["bun-types", ...[here, ...wanted].map(packageOf)].map((name) => `${name}@${BUN_VERSION}`);
await run`npm install --prefix ${runtimes} --save-exact --force --ignore-scripts --no-audit --no-fund --loglevel error ${packages}`;

await run`${process.execPath} ${root}scripts/build.mjs --for-executable`;
const bunLicence = readFileSync(path.join(runtimes, "node_modules/bun-types/docs/project/license.mdx"), "utf8");
const notices = `${readFileSync(path.join(bundle, "THIRD_PARTY_NOTICES.txt"), "utf8")}
${"=".repeat(80)}
The executable also includes Bun ${BUN_VERSION} (https://github.com/oven-sh/bun), whose notice follows.
To link tfwalk with another build of Bun, compile it from source as scripts/executable.mjs does.

${bunLicence.replace(/^---\n.*?---\n+/s, "")}`;
writeFileSync(path.join(release, "THIRD_PARTY_NOTICES.txt"), notices);
writeFileSync(path.join(release, "LICENSE"), readFileSync(`${root}LICENSE`));

const files = readdirSync(bundle);
const threads = files.filter((file) => /^[a-z]+-worker\.js$/.test(file));
const assets = files.filter((file) => !/\.(js|txt)$/.test(file)).map((file) => `--asset=./${file}`);
// Bun would read these from the directory that Terraform runs in, and so change Terraform's environment or run its code.
const readingNoSettings = ["dotenv", "bunfig", "tsconfig", "package-json"].map((it) => `--no-compile-autoload-${it}`);
for (const platform of wanted) {
  await run({ cwd: bundle })`${bunFor(here)} build --compile --target=bun-${platform}
    --compile-executable-path=${bunFor(platform)} --outfile=${release}/tfwalk-${platform}
    --format=esm --splitting --bytecode --external=pg-native ${readingNoSettings} ${assets} tfwalk.js ${threads}`;
}
rmSync(bundle, { recursive: true });

const sumOf = (file) => createHash("sha256").update(readFileSync(path.join(release, file)));
const built = readdirSync(release).filter((file) => file.startsWith("tfwalk-"));
writeFileSync(
  path.join(release, "SHA256SUMS"),
  built.map((file) => `${sumOf(file).digest("hex")}  ${file}\n`).join(""),
);
