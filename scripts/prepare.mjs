// Run by npm after an install in the checkout, before `npm pack`, and in the clone that it makes of a git URL.
import { cpSync, lstatSync, realpathSync, unlinkSync } from "node:fs";
import path from "node:path";

/**
 * npm prepares a git dependency with an inner install that inherits --global, and so links the temporary clone where
 * the package is about to be unpacked. The install would then report success and leave a dead link. The link
 * has also taken the place of libsql, which npm had put there already.
 */
function removeLinkToClone({ npm_config_global, npm_config_global_prefix, npm_package_name, _PACOTE_NO_PREPARE_ }) {
  if (npm_config_global !== "true" || !_PACOTE_NO_PREPARE_ || !npm_config_global_prefix) return;
  const modules = process.platform === "win32" ? "node_modules" : "lib/node_modules";
  const installed = path.join(npm_config_global_prefix, modules, npm_package_name);
  if (!lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink()) return;
  if (realpathSync(installed) !== realpathSync(".")) return;
  unlinkSync(installed);
  for (const name of ["libsql", "@libsql", "@neon-rs"]) {
    cpSync(path.join("node_modules", name), path.join(installed, "node_modules", name), { recursive: true });
  }
}

await import("./install.mjs");
await import("./build.mjs");
removeLinkToClone(process.env);
