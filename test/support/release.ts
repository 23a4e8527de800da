// A release on loopback: its files under /files, and the routes of GitHub's API that lead to them.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { executable, tfwalkScript } from "./built.ts";
import { repositoryRoot } from "./workspace.ts";
import { readIn } from "./wrapping.ts";

export const TAG = `v${JSON.parse(readIn(repositoryRoot, "package.json")).version}`;
export const COMMIT = "c".repeat(40);

const workingTfwalk = () =>
  executable ? readFileSync(executable) : `#!/bin/sh\nexec '${process.execPath}' '${tfwalkScript}' "$@"\n`;

/** SHA256SUMS has the sum of `summed`. With `token`, the repository is private. */
export async function startRelease({
  file = workingTfwalk(),
  summed = file,
  name = `tfwalk-${process.platform}-${process.arch}`,
  immutable = true,
  token = "",
} = {}) {
  const sum = createHash("sha256").update(summed).digest("hex");
  const files = { SHA256SUMS: `${"0".repeat(64)}  ${name}-musl\n${sum}  ${name}\n`, [name]: file };
  const assets = Object.keys(files).map((name, id) => ({ name, id }));
  const server = createServer(({ url, headers }, response) => {
    const isAllowed = !token || headers.authorization === `Bearer ${token}`;
    const asked = isAllowed && `${url.replace("/repos/acme/tfwalk/", "")} ${headers.accept}`;
    const asset = assets.find(({ id }) => asked === `releases/assets/${id} application/octet-stream`);
    if (asset) return response.writeHead(302, { location: `/files/${asset.name}` }).end();
    const body =
      files[url.replace("/files/", "")] ??
      {
        [`releases/tags/${TAG} application/vnd.github+json`]: JSON.stringify({ immutable, assets }),
        [`commits/tags/${TAG} application/vnd.github.sha`]: COMMIT,
      }[asked];
    response.writeHead(body ? 200 : 404).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  return {
    files: `${url}/files`,
    /** What the runner sets for `uses: acme/tfwalk@REF`. */
    usedAt: (ref) => ({ GITHUB_API_URL: url, GITHUB_ACTION_REPOSITORY: "acme/tfwalk", GITHUB_ACTION_REF: ref }),
  };
}
