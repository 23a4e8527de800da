// What the page of serve shares with the report.

export { counted, duration, percent } from "@tfwalk/model/phrase";
export type { PageDiff } from "@tfwalk/present/page/page-types";
export { hrefOf, type Move, onAddress, type Parameters, queryOf, readAddress, writeAddress } from "./address.ts";
export { Report } from "./report.tsx";
export { Steady } from "./steady.tsx";
export { Findings, marked, PhaseBar, Phases, Tables } from "./summary.tsx";
export { ThemeButton } from "./theme.tsx";
export { clockTicks } from "./time-axis.ts";
