// Installs the locked dependencies if they are missing, so that `npm start` and `npm test` work in a fresh clone.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));

if (!["esbuild", "vitest"].every((tool) => existsSync(`${root}node_modules/${tool}`))) {
  // When npm prepares a git dependency for a global install, these are inherited and would send the install there.
  const inherited = /^npm_config_(global|location|install_links|dry_run|omit)$/i;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !inherited.test(name)));
  execFileSync("npm", ["ci", "--ignore-scripts", "--include=dev", "--no-audit", "--no-fund"], {
    cwd: root,
    env,
    // Standard output is npm's own: `npm pack` prints the tarball's name there.
    stdio: ["ignore", 2, 2],
    shell: process.platform === "win32",
  });
}
