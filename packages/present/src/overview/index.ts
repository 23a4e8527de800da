export { summaryNotes } from "./notes.ts";
export { renderSummary, summaryMarkdown } from "./render.ts";
