// `download.mjs FILE` saves the released executable of the very code that `uses:` names, or says why there is none.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { inCheckout, input } from "./runner.mjs";

const { GITHUB_API_URL: api, GITHUB_ACTION_REPOSITORY: repository, GITHUB_ACTION_REF: ref = "" } = process.env;
const tag = `v${JSON.parse(readFileSync(inCheckout("package.json"), "utf8")).version}`;
const isMusl = process.platform === "linux" && !process.report.getReport().header.glibcVersionRuntime;
const executable = `tfwalk-${process.platform}-${process.arch}${isMusl ? "-musl" : ""}`;
const signal = AbortSignal.timeout(180_000);

async function get(route, accept) {
  const headers = { accept, ...(input("token") && { authorization: `Bearer ${input("token")}` }) };
  const response = await fetch(`${api}/repos/${repository}/${route}`, { headers, signal });
  if (!response.ok) throw new Error(`${repository} answers ${response.status} for ${route}`);
  return Buffer.from(await response.arrayBuffer());
}

async function releaseOfRef() {
  if (ref !== tag && !/^[0-9a-f]{40}$/.test(ref)) throw new Error(`the action is named by neither ${tag} nor a commit`);
  const release = JSON.parse(await get(`releases/tags/${tag}`, "application/vnd.github+json"));
  if (ref === tag) return release;
  // The commits after a release have its version too.
  const released = String(await get(`commits/tags/${tag}`, "application/vnd.github.sha")).trim();
  if (released !== ref) throw new Error(`this commit is not that of ${tag}`);
  // Whoever could replace a file could replace its sum, and a commit is pinned to rule that out.
  if (!release.immutable) throw new Error(`the action is pinned to a commit, and release ${tag} is not immutable`);
  return release;
}

function download({ assets }, name) {
  const asset = assets.find((one) => one.name === name);
  if (!asset) throw new Error(`release ${tag} has no ${name}`);
  return get(`releases/assets/${asset.id}`, "application/octet-stream");
}

try {
  const release = await releaseOfRef();
  const sums = String(await download(release, "SHA256SUMS")).split("\n");
  const bytes = await download(release, executable);
  if (!sums.includes(`${createHash("sha256").update(bytes).digest("hex")}  ${executable}`)) {
    throw new Error(`${executable} of ${tag} does not match SHA256SUMS`);
  }
  writeFileSync(process.argv[2], bytes, { mode: 0o755 });
} catch (error) {
  console.error(error.cause ? `${api} cannot be reached (${error.cause.code ?? error.cause.message})` : error.message);
  process.exitCode = 1;
}
