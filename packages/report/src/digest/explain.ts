// What code that reasons about many runs shares with the diff of two.
export { notesOf, projectsWarning } from "../diff/compare.ts";
export { DIFF_VERSION } from "../diff/diff-types.ts";
export { judge, noiseOf } from "../diff/noise.ts";
export { counted, duration } from "../format/phrase.ts";
export { paragraphs, Terminal, type TerminalOptions } from "../format/terminal.ts";
export { isBadResult } from "../run/run-tree.ts";
export { printable } from "../run/span-tree.ts";
export { compareDigests } from "./compare-digests.ts";
export { medianOf, type Sides } from "./sides.ts";
