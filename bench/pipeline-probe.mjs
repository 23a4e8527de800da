// Loaded into a service that is being measured.
process.on("SIGUSR2", () => {
  const { user, system } = process.cpuUsage();
  globalThis.gc();
  const { heapUsed, external, rss } = process.memoryUsage();
  const probe = { cpuMs: (user + system) / 1000, heapBytes: heapUsed + external, rssBytes: rss };
  process.stderr.write(`${JSON.stringify({ probe })}\n`);
});
