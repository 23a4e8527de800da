export { causeOf, withoutParticulars } from "./cause.ts";
export { failuresOf } from "./failures.ts";
export { rankedFixes } from "./fixes.ts";
export { openTally, type TalliedRun, type Tally } from "./tally.ts";
export { timeSpent } from "./time.ts";
