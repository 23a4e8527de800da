/** Ends a run with one line on what it did not test, since a run that skips still exits with 0. */
export class SkippedReporter {
  onTestRunEnd(modules) {
    const gated = modules
      .flatMap((module) => [...module.children.allTests("skipped")])
      .flatMap((test) => (test.meta().missingPrograms ? [test.meta().missingPrograms] : []));
    if (gated.length === 0) return;
    const programs = [...new Set(gated.flat())].sort().join(", ");
    const count = gated.length === 1 ? "1 suite or test was" : `${gated.length} suites and tests were`;
    console.log(`${count} skipped for want of ${programs}. To install those and run it all: .ci/run`);
  }
}
