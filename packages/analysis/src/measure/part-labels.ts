import type { Part } from "../report-types.ts";

export const PART_LABELS: Record<Part, string> = {
  startup: "start-up",
  variablePrompt: "waiting for a variable",
  install: "installing",
  stateLock: "state lock",
  stateRead: "reading state",
  graphBuild: "graph building",
  providerInit: "provider init",
  validate: "validation",
  evaluation: "evaluating expressions",
  refresh: "refresh and plan",
  planRender: "printing the plan",
  approval: "waiting for approval",
  changes: "changes",
  remoteRun: "remote run",
  providerCalls: "provider calls",
  otherWalks: "other graph work",
  stateSave: "saving state",
  stateUnlock: "unlocking state",
  other: "other",
};

export const PARTS = Object.keys(PART_LABELS) as Part[];
