import { defineConfig } from "vitest/config";
import { SkippedReporter } from "./test/support/skipped-reporter.ts";

export default defineConfig({
  test: {
    reporters: ["default", new SkippedReporter()],
    projects: [
      { test: { name: "unit", include: ["{packages,services}/*/test/**/*.test.ts"], testTimeout: 60_000 } },
      {
        test: {
          name: "e2e",
          include: ["test/**/*.test.ts"],
          exclude: process.env.TFWALK_TEST_BROKERS ? [] : ["test/pipeline-brokers.test.ts"],
          globalSetup: "test/support/build.ts",
          // These suites hold spans against the clock of real programs, which must not compete for cores.
          fileParallelism: false,
          sequence: { groupOrder: 1 },
          testTimeout: 180_000,
          hookTimeout: 180_000,
        },
      },
    ],
  },
});
