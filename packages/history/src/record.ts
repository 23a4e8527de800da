// What a process that traces needs, which is none of the code that makes a report.
export { Recorder } from "./write/recorder.ts";
