import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";
import { SkippedReporter } from "./test/support/skipped-reporter.ts";

const suites = (...names) => names.map((name) => `test/${name}.test.ts`);

/** These hold spans, alerts or signals against the wall clock, so they run last, a core each, longest first. */
const QUIET = suites(
  "alerts-pipeline",
  "trends",
  "pipeline-faults",
  "what-if",
  "alerts",
  "backends",
  "top",
  "run-process",
  "report-causes",
  "run",
  "gate",
  "results",
  "report-jobs",
  "pipeline-jobs",
);

/** Of the others these take longest. Started late, they would leave cores idle at the end. */
const LONG = [
  "services/parser/test/upgrade.test.ts",
  ...suites("pipeline", "run-disk", "history-shared", "run-inherited", "pipeline-notices", "pipeline-oauth"),
];

/** Only `.ci/release` runs these. */
const FOR_RELEASE = suites("packaging", "pipeline-brokers", "images");

class LongestFirst extends BaseSequencer {
  async sort(files) {
    const first = [...LONG, ...QUIET].map((file) => `${this.ctx.config.root}/${file}`);
    const rank = ({ moduleId }) => first.indexOf(moduleId) + 1 || first.length + 1;
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

const cores = availableParallelism();
// A suite waits for about half of its time. Each may start a JVM or a browser, so memory sets a limit too.
const sideBySide = { maxWorkers: Math.min(2 * cores, 8), sequence: { groupOrder: 1 } };
const endToEnd = { globalSetup: "test/support/global-setup.ts", testTimeout: 180_000, hookTimeout: 180_000 };

export default defineConfig({
  test: {
    reporters: ["default", new SkippedReporter()],
    sequence: { sequencer: LongestFirst },
    projects: [
      {
        name: "unit",
        include: ["{packages,services}/*/test/**/*.test.ts"],
        testTimeout: 120_000,
        hookTimeout: 120_000,
        // A worker loads the sources once for all its files, so no test may leave a stub behind.
        isolate: false,
        unstubEnvs: true,
        restoreMocks: true,
        ...sideBySide,
      },
      {
        name: "e2e",
        include: ["test/**/*.test.ts"],
        exclude: [
          ...QUIET,
          ...(process.env.TFWALK_TEST_RELEASE ? [] : FOR_RELEASE),
          ...(process.env.TFWALK_BIN ? [] : suites("executable")),
        ],
        ...endToEnd,
        ...sideBySide,
      },
      { name: "quiet", include: QUIET, ...endToEnd, maxWorkers: Math.min(cores, 4), sequence: { groupOrder: 2 } },
    ].map((test) => ({ test })),
  },
});
