export { labelsOf } from "./labels.ts";
export { type AlertFinding, isFresh, type Notice, type RunLabels } from "./notice.ts";
export { usualOf } from "./rules/lateness.ts";
export { lateNow } from "./rules/stall.ts";
export { together } from "./rules/stall-finding.ts";
