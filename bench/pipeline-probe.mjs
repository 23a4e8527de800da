// Loaded into a service that is being measured.
import { setTimeout as sleep } from "node:timers/promises";

process.on("SIGUSR2", async () => {
  const { user, system } = process.cpuUsage();
  globalThis.gc();
  // The memory of dead buffers is given back by another thread, after the collection that finds them.
  await sleep(500);
  globalThis.gc();
  const { heapUsed, external, rss } = process.memoryUsage();
  const peakBytes = process.resourceUsage().maxRSS * 1024;
  const probe = { cpuMs: (user + system) / 1000, heapBytes: heapUsed + external, rssBytes: rss, peakBytes };
  process.stderr.write(`${JSON.stringify({ probe })}\n`);
});
