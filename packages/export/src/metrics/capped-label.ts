import { type AnyAttributes, labelName, type ResourceAttributes } from "@tfwalk/model";

const MAX_LABEL_LENGTH = 100;
const MAX_VALUES_OF_ATTRIBUTE = 100;

/** Passes the first `limit` different values that it is given, and turns every later one into `other`. */
function cappedLabel(limit: number): (value: unknown) => string {
  const known = new Set<string>();
  return (value) => {
    if (typeof value !== "string" || value === "") return "unknown";
    if (known.has(value)) return value;
    if (known.size >= limit || value.length > MAX_LABEL_LENGTH) return "other";
    known.add(value);
    return value;
  };
}

export type Labels = ReturnType<typeof createLabels>;

/** Series never expire, so every label that comes from a log has a cap. docs/reference/limits.md lists them. */
export const createLabels = () => ({
  provider: cappedLabel(50),
  resourceType: cappedLabel(300),
  operation: cappedLabel(300),
  command: cappedLabel(30),
  walk: cappedLabel(20),
  /** For the labels whose few values tfwalk itself chooses. */
  word: cappedLabel(30),
});

export type OwnLabels = Record<string, string>;

/** Gives the function that turns these attributes of a run into labels. */
export function createOwnLabels(attributes: readonly string[]): (resource: ResourceAttributes) => OwnLabels {
  const labels = attributes.map((name) => ({
    name,
    label: labelName(name),
    cap: cappedLabel(MAX_VALUES_OF_ATTRIBUTE),
  }));
  return (resource) =>
    Object.fromEntries(labels.map(({ name, label, cap }) => [label, cap((resource as AnyAttributes)[name])]));
}
