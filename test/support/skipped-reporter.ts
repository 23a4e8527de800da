/** Ends a run with one line on what it did not test, since a run that skips still exits with 0. */
export class SkippedReporter {
  #vitest;

  onInit(vitest) {
    this.#vitest = vitest;
  }

  onTestRunEnd(modules) {
    // What -t leaves out was not wanted.
    const filtered = this.#vitest.config.testNamePattern !== undefined;
    const wants = modules
      .flatMap((module) => [...module.children.allTests("skipped")])
      .map((test) => test.meta().missingPrograms ?? (filtered || test.options.mode !== "skip" ? undefined : []))
      .filter((programs) => programs !== undefined);
    if (wants.length === 0) return;
    const programs = [...new Set(wants.flat())].sort().join(", ");
    const count = wants.length === 1 ? "1 suite or test was" : `${wants.length} suites and tests were`;
    console.log(`${count} skipped${programs && `; not installed: ${programs}`}. To run it all, on Linux: .ci/run`);
  }
}
