// The filters of `tfwalk runs`: in the address, in a route, and as a form.
import { localZone } from "@tfwalk/model/stored-run";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { type Parameters, queryOf } from "../../report/index.ts";
import { amendAddress } from "../addresses.ts";
import { attributesIn } from "../attributes.ts";
import { RESULT_WORDS } from "../words.ts";

const FILTERS = [
  "project",
  "workspace",
  "command",
  "result",
  "where",
  "pullRequest",
  "commit",
  "branch",
  "from",
  "to",
  "since",
];

export const filterIn = (parameters: Parameters): Parameters =>
  Object.fromEntries(FILTERS.map((name) => [name, parameters[name]]));

export const filteredRoute = (route: string, { where, ...single }: Parameters): string =>
  [
    `${route}${queryOf({ ...single, zone: localZone() })}`,
    ...attributesIn(where).map((pair) => new URLSearchParams({ where: pair })),
  ].join("&");

const Field = ({ label, name, hint }: { label: string; name: string; hint: string }) => (
  <label>
    {label}
    <input type="search" name={name} placeholder={hint} />
  </label>
);

const DayField = ({ label, name }: { label: string; name: string }) => (
  <label class="day">
    {label}
    <input type="date" name={name} min="2000-01-01" max="9999-12-31" />
  </label>
);

/** `children` are further fields. */
export function Filters({ filter, children }: { filter: Parameters; children?: ComponentChildren }) {
  const form = useRef<HTMLFormElement>(null);
  const field = (name: string) => form.current?.elements.namedItem(name) as HTMLInputElement;
  const names = () => FILTERS.filter(field);
  // Only when the address changes: a list that comes in meanwhile must not undo what is being typed.
  useLayoutEffect(() => {
    for (const name of names()) if (field(name).value !== (filter[name] ?? "")) field(name).value = filter[name] ?? "";
  }, [queryOf(filter)]);
  const apply = (event: Event) => {
    event.preventDefault();
    // A date changes with each digit of its year.
    if (!form.current?.checkValidity()) return;
    amendAddress({ ...Object.fromEntries(names().map((name) => [name, field(name).value.trim()])), before: undefined });
  };
  return (
    <form class="filters" ref={form} aria-label="Filters" autocomplete="off" onSubmit={apply} onChange={apply}>
      <Field label="Project" name="project" hint="name, or prefix*" />
      <Field label="Workspace" name="workspace" hint="any" />
      <Field label="Command" name="command" hint="any" />
      <label>
        Result
        <select name="result">
          <option value="">Any</option>
          {Object.entries(RESULT_WORDS).map(([result, words]) => (
            <option key={result} value={result}>
              {words}
            </option>
          ))}
        </select>
      </label>
      <Field label="Attribute" name="where" hint="key=value, …" />
      <Field label="Pull request" name="pullRequest" hint="number" />
      <Field label="Commit" name="commit" hint="hash" />
      <Field label="Branch" name="branch" hint="any" />
      <DayField label="From" name="from" />
      <DayField label="To" name="to" />
      {children}
      <button type="submit">Filter</button>
    </form>
  );
}
