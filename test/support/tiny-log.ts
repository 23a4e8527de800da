// Small logs in Terraform 1.x's words, for tests that must say exactly what is open when. Real logs are in test/fixtures.

/** Each call gives the next lines of one run, a millisecond apart. */
export function tinyLog(startMs = Date.UTC(2026, 0, 1)) {
  let nowMs = startMs;
  const line = (level, message) => `${new Date(nowMs++).toISOString()} [${level}] ${message}\n`;
  const log = {
    line,
    start: () =>
      line("INFO", " Terraform version: 1.15.5") +
      line("INFO", ' CLI command args: []string{"apply"}') +
      line("DEBUG", "Starting graph walk: walkApply"),
    begin: (name) =>
      line("TRACE", `vertex "null_resource.${name}": starting visit (*terraform.NodeApplyableResourceInstance)`) +
      line("DEBUG", `null_resource.${name}: applying the planned Create change`),
    end: (name) => line("TRACE", `vertex "null_resource.${name}": visit complete`),
    resource: (name) => log.begin(name) + log.end(name),
    whole: (...names) => log.start() + names.map(log.resource).join(""),
  };
  return log;
}
