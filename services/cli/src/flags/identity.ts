import { type PathTemplate, parsePathTemplate } from "@tfwalk/host/context/path-template";
import { labelName } from "@tfwalk/model";
import { type Command, InvalidArgumentError } from "commander";
import { flag } from "./flag.ts";

const MAX_METRIC_LABELS = 5;
/** Those of docs/reference/metrics.md, and those that Prometheus adds. */
const TAKEN_LABELS =
  "provider phase command result walk step resource_type action operation status alert le job instance".split(" ");

function pathTemplate(text: string): PathTemplate {
  try {
    return parsePathTemplate(text);
  } catch (error) {
    throw new InvalidArgumentError((error as Error).message);
  }
}

function metricLabels(text: string, before: string[] = []): string[] {
  const names = [...new Set([...before, ...text.split(/[\s,]+/).filter(Boolean)])];
  if (names.length > MAX_METRIC_LABELS) throw new InvalidArgumentError(`Expected at most ${MAX_METRIC_LABELS} names.`);
  const labels = [...TAKEN_LABELS, ...names.map(labelName)];
  const taken = labels.find((label, at) => labels.indexOf(label) < at);
  if (taken) throw new InvalidArgumentError(`There is already a label named ${taken}.`);
  return names;
}

export const addProjectFlag = (command: Command): Command =>
  command.addOption(
    flag("--project <name>", "the project to file the run under; each unit of a job adds its path to this name"),
  );

export const addPathAttributesFlag = (command: Command): Command =>
  command.addOption(
    flag(
      "--path-attributes <template>",
      "take attributes from each file's path, such as logs/{team}/{terraform.project}/*.log",
    ).argParser(pathTemplate),
  );

export const addMetricLabelsFlag = (command: Command): Command =>
  command.addOption(
    flag(
      "--metric-labels <names>",
      "add these attributes to metrics as labels, such as team,terraform.project",
    ).argParser(metricLabels),
  );
