// Preloaded into a command, it writes what that process used, in all its threads and without its children.
if (require("node:worker_threads").isMainThread) {
  const { writeFileSync } = require("node:fs");
  process.on("exit", () => writeFileSync(process.env.USAGE_FILE, JSON.stringify(process.resourceUsage())));
}
