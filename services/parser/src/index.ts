// The parser's stage without Kafka and Redis, for a `serve` that is alone.
export type { OpenRun } from "./checkpoint.ts";
export { NoticeOutbox, noticeFields } from "./notice-outbox.ts";
export { type BatchResult, Partition } from "./partition.ts";
export { openReporting, type Reporting, settingsOf } from "./reporting.ts";
export { resume } from "./resume.ts";
export { describeSilence, goingOn, Silences } from "./silence.ts";
