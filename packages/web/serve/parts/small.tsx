// The small parts that several views have.
import { webLink } from "@tfwalk/model";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { amendAddress } from "../addresses.ts";
import { RESULT_WORDS } from "../words.ts";

interface HeadingProps {
  title: string;
  about?: ComponentChildren;
  /** Controls, which stand beside it. */
  children?: ComponentChildren;
}

export function Heading({ title, about, children }: HeadingProps) {
  useEffect(() => {
    document.title = `${title} · tfwalk`;
  }, [title]);
  return (
    <div class="heading">
      <div>
        <h1>{title}</h1>
        <p class="quiet">{about}</p>
      </div>
      {children}
    </div>
  );
}

/** A link whose address came from a run's environment. Only http and https make one. */
export function Outside({ href, children }: { href?: string; children: ComponentChildren }) {
  const safe = webLink(href);
  if (!safe) return null;
  return (
    <a class="outside" href={safe} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

export const Result = ({ result }: { result: string }) => (
  <span class="result" data-result={result}>
    {RESULT_WORDS[result] ?? result}
  </span>
);

const widthOf = (part: number, whole: number): string => `${Math.min(100, (part / (whole || 1)) * 100)}%`;

/** It repeats a figure that stands beside it. `mark` is a tick at what is usual. */
export const Meter = ({
  part,
  whole,
  mark,
  look = "resource",
}: {
  part: number;
  whole: number;
  mark?: number;
  look?: string;
}) => (
  <span class={`gauge ${look}`} aria-hidden="true">
    <span style={{ width: widthOf(part, whole) }} />
    {mark !== undefined && <i style={{ left: widthOf(mark, whole) }} />}
  </span>
);

export const SearchBox = ({ label, value = "" }: { label: string; value?: string }) => (
  <input
    type="search"
    aria-label={label}
    placeholder={label}
    value={value}
    onInput={({ currentTarget }) => amendAddress({ q: currentTarget.value, rows: undefined }, "typing")}
  />
);

const PERIODS = {
  "1h": "Last hour",
  "24h": "Last 24 hours",
  "7d": "Last 7 days",
  "30d": "Last 30 days",
  "90d": "Last 90 days",
};

/** An address may hold any other duration. */
export const periodOptions = (chosen?: string) =>
  Object.entries({ ...(chosen && { [chosen]: `Last ${chosen}` }), ...PERIODS }).map(([value, words]) => (
    <option key={value} value={value}>
      {words}
    </option>
  ));

export const PeriodSelect = ({ since }: { since: string }) => (
  <select
    aria-label="Time"
    value={since}
    onChange={({ currentTarget }) => amendAddress({ since: currentTarget.value })}
  >
    {periodOptions(since)}
  </select>
);

/** `name` is the parameter that holds how many are shown. */
export function More({ shown, of, step, name = "rows" }: { shown: number; of: number; step: number; name?: string }) {
  if (shown >= of) return null;
  return (
    <p class="more">
      {shown} of {of.toLocaleString("en")}{" "}
      <button type="button" onClick={() => amendAddress({ [name]: String(shown + step) }, "zooming")}>
        Show more
      </button>
    </p>
  );
}
