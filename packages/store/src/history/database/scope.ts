// A store in which only some projects' runs exist. Each table that a query names is replaced by its rows that are in
// scope, so no query has a condition of its own to forget.
import { EVERY_PROJECT, meaningOf } from "@tfwalk/model/grant";
import {
  AliasNode,
  IdentifierNode,
  type KyselyPlugin,
  type OperationNode,
  OperationNodeTransformer,
  type RawBuilder,
  type RawNode,
  type RootOperationNode,
  SelectQueryNode,
  sql,
  TableNode,
} from "kysely";
import { LAST_SAVED, type Tables } from "./schema.ts";
import type { Store } from "./store.ts";
import { pastPrefix } from "./text.ts";

type Condition = RawBuilder<unknown>;

function covered(projects: readonly string[], table: string): Condition {
  const project = sql.id(table, "project");
  const ways = projects
    .map(meaningOf)
    .flatMap(({ name, prefix }) => [
      ...(name === undefined ? [] : [sql`${project} = ${name}`]),
      ...(prefix === undefined ? [] : [sql`(${project} >= ${prefix} and ${project} < ${pastPrefix(prefix)})`]),
    ]);
  return ways.length > 0 ? sql`(${sql.join(ways, sql` or `)})` : sql`false`;
}

/** By table, which of its rows are in scope. A table that is not here cannot be read. */
function conditionsFor(projects: readonly string[]): Partial<Record<keyof Tables, Condition>> {
  const isOwn = covered(projects, "its");
  const hasRun = (which: Condition) => sql`exists (select 1 from runs as its where ${which})`;
  const ofOwnRun = (table: string, column = "run_id") => hasRun(sql`its.id = ${sql.id(table, column)} and ${isOwn}`);
  const started = sql`its.trace_id = jobs.trace_id and its.parent_span_id = jobs.span_id`;
  return {
    runs: covered(projects, "runs"),
    run_attributes: ofOwnRun("run_attributes"),
    provider_startups: ofOwnRun("provider_startups"),
    digests: ofOwnRun("digests"),
    spans: ofOwnRun("spans"),
    // A wrapped command's name, length and result tell of all the runs that it started.
    jobs: sql`(jobs.project = '' or ${covered(projects, "jobs")})
      and ${hasRun(started)} and not ${hasRun(sql`${started} and not ${isOwn}`)}`,
    settings: sql`name = ${LAST_SAVED} and ${ofOwnRun("settings", "value")}`,
  };
}

const refusal = (what: string): Error => new Error(`a scoped history cannot ${what}`);

class Scoping extends OperationNodeTransformer {
  readonly #rowsOf = new Map<string, OperationNode>();
  /** What has been put in a table's place. Kysely transforms a subquery, and then again the query that holds it. */
  readonly #scoped = new WeakSet<OperationNode>();

  constructor(projects: readonly string[]) {
    super();
    for (const [table, condition] of Object.entries(conditionsFor(projects))) {
      const rows = projects.includes(EVERY_PROJECT)
        ? sql.id(table)
        : sql`(select * from ${sql.id(table)} where ${condition})`;
      const node = rows.toOperationNode();
      this.#rowsOf.set(table, node);
      this.#scoped.add(node);
    }
  }

  #inScope(source: OperationNode): OperationNode {
    const [inner, alias] = AliasNode.is(source) ? [source.node, source.alias] : [source];
    if (SelectQueryNode.is(inner) || this.#scoped.has(inner)) return source;
    const name = TableNode.is(inner) && !inner.table.schema ? inner.table.identifier.name : "an expression";
    const rows = this.#rowsOf.get(name);
    if (!rows) throw refusal(`read from ${name}`);
    return AliasNode.create(rows, alias ?? IdentifierNode.create(name));
  }

  protected override transformSelectQuery(node: SelectQueryNode): SelectQueryNode {
    // It could write, or take the name of a table that the conditions read.
    if (node.with) throw refusal("read a query that begins with WITH");
    const { from, joins, ...query } = super.transformSelectQuery(node);
    return {
      ...query,
      from: from && { ...from, froms: from.froms.map((source) => this.#inScope(source)) },
      joins: joins?.map((join) => ({ ...join, table: this.#inScope(join.table) })),
    };
  }

  protected override transformRaw(node: RawNode): RawNode {
    if (this.#scoped.has(node)) return node;
    if (node.sqlFragments.some((text) => /\b(from|join|table)\b/i.test(text))) throw refusal("read a table in raw SQL");
    return super.transformRaw(node);
  }
}

/** It only reads. */
export function scopedStore(store: Store, projects: readonly string[]): Store {
  const scoping = new Scoping(projects);
  const plugin: KyselyPlugin = {
    transformQuery({ node }): RootOperationNode {
      if (!SelectQueryNode.is(node)) throw refusal("do anything but select");
      return scoping.transformNode(node);
    },
    transformResult: async ({ result }) => result,
  };
  const refuse = () => Promise.reject(refusal("write"));
  return { ...store, db: store.db.withPlugin(plugin), write: refuse, rewrite: refuse, shrink: refuse };
}
