// Events that say more of a graph, a resource or a test than its visits do.
import type { Action, Attributes } from "@tfwalk/model";
import { amount, count, type FieldChecks, flag, type KindRules, rows, text, texts } from "./rules.ts";

export type DetailEventBody =
  | { kind: "transform"; name: string; durationMs: number }
  /** A transform begins or, with no `name`, is said to be over. */
  | { kind: "transforming"; name?: string }
  /** Each member depends on the next. Of a long cycle, only the first are named. */
  | { kind: "cycle"; members: string[]; size: number }
  /** A change to `trigger` replaces the resource, through `replace_triggered_by`. Or `trigger` is `-replace`. */
  | { kind: "replaced"; address: string; trigger: string }
  /** A plan changes this attribute, as `TYPE.NAME`, of some resource. */
  | { kind: "attribute_changed"; name: string }
  /** Terragrunt began a hook in the run's directory, after the run or before it. With `exitCode`, it has failed. */
  | { kind: "hook"; name: string; before?: true; exitCode?: number }
  /** Where a block is declared. The file is relative to the root module. */
  | { kind: "source"; name: string; file: string; fileLine: number }
  | { kind: "deferred"; address: string; until: NonNullable<Attributes["terraform.deferred"]> }
  /** A plan has come to the graph of its apply, or has this change in it. */
  | { kind: "planned"; address?: string; action?: Action }
  /** Part of that graph, in the form of `edges`. */
  | { kind: "planned_edges"; rows: string[][] }
  | { kind: "imported"; address: string }
  /** Before 1.1, this is all that says which resource failed. */
  | { kind: "resource_failed"; address: string; part: "provisioner" | "create" }
  /** In a log that has lost its walk's start. It is repeated every few seconds. */
  | { kind: "waiting"; name: string; on: string }
  /** Below trace level: a block is being expanded, so its provider has been configured. */
  | { kind: "expanding"; name: string }
  /** A `run` block of a test begins or, with no name, the cleaning up. */
  | { kind: "test_run"; name?: string }
  /** A vertex of the test's own graph, which holds the walks of others. */
  | { kind: "test_visit"; name: string; ended?: true }
  | { kind: "assertion_failed" };

export const DETAIL_FIELDS: FieldChecks<DetailEventBody> = {
  name: text,
  file: text,
  address: text,
  action: text,
  rows,
  until: text,
  part: text,
  on: text,
  fileLine: count,
  durationMs: amount,
  ended: flag,
  members: texts,
  size: count,
  trigger: text,
  before: flag,
  exitCode: Number.isSafeInteger,
};

export const DETAIL_KINDS: KindRules<DetailEventBody> = {
  transform: { required: ["name", "durationMs"] },
  transforming: {},
  cycle: { required: ["members", "size"] },
  replaced: { required: ["address", "trigger"] },
  attribute_changed: { required: ["name"] },
  hook: { required: ["name"] },
  source: { required: ["name", "file", "fileLine"] },
  deferred: { required: ["address", "until"] },
  planned: {},
  planned_edges: { required: ["rows"] },
  imported: { required: ["address"] },
  resource_failed: { required: ["address", "part"] },
  waiting: { required: ["name", "on"] },
  expanding: { required: ["name"] },
  test_run: {},
  test_visit: { required: ["name"] },
  assertion_failed: {},
};
