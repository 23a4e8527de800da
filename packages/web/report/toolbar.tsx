import { counted } from "@tfwalk/model/phrase";
import type { PageRun } from "@tfwalk/present/page/page-types";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Parameters } from "./address.ts";

interface ToolbarProps {
  place: Parameters;
  spans: number;
  matches?: number;
  onSearch(query: string): void;
  onTick(changes: Parameters): void;
  /** The reader goes on from the search to its rows. */
  onLeave(): void;
  children: ComponentChildren;
}

export function Toolbar({ place, spans, matches, onSearch, onTick, onLeave, children }: ToolbarProps) {
  const search = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    function onKey(event: KeyboardEvent): void {
      if (event.key !== "/" || (event.target instanceof HTMLInputElement && event.target.type !== "checkbox")) return;
      event.preventDefault();
      search.current?.select();
      search.current?.focus();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
  const box = (name: string, words: string) => (
    <label>
      <input
        type="checkbox"
        checked={place[name] === "1"}
        onChange={({ currentTarget }) => onTick({ [name]: currentTarget.checked ? "1" : undefined })}
      />{" "}
      {words}
    </label>
  );
  return (
    <div id="toolbar">
      <input
        id="search"
        ref={search}
        type="search"
        autocomplete="off"
        placeholder="Search spans ( / )"
        aria-label="Search spans"
        value={place.q ?? ""}
        onInput={({ currentTarget }) => onSearch(currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key !== "Enter" && event.key !== "ArrowDown") return;
          event.preventDefault();
          onLeave();
        }}
      />
      {/* A screen reader is told of a search's result, and not of each span that a live run gains. */}
      <output id="count" aria-live={matches === undefined ? "off" : "polite"}>
        {`${matches === undefined ? "" : `${matches.toLocaleString("en")} of `}${counted(spans, "span")}`}
      </output>
      {box("critical", "Critical path only")}
      {box("minor", "Minor spans too")}
      <div class="zooms">{children}</div>
    </div>
  );
}

export const Legend = ({ run: { usage, result } }: { run: PageRun }) => (
  <div id="help">
    <ul class="legend">
      <li class="resource">work</li>
      <li class="critical">critical path</li>
      <li class="queue">queued for a slot</li>
      <li class="throttle">throttled</li>
      <li class="back-off">back-off</li>
      <li class="provider">provider</li>
      <li class="call">call</li>
      {usage?.charts && <li class="process">child process</li>}
      {usage?.charts && <li class="bound">short of processor time</li>}
      {result === "running" && <li class="open">open now</li>}
      <li class="failed">failed or unfinished</li>
    </ul>
    <ul id="keys">
      {KEYS.map(([keys, words]) => (
        <li key={words}>
          {keys.split(" ").map((key) => (
            <kbd key={key}>{key}</kbd>
          ))}{" "}
          {words}
        </li>
      ))}
    </ul>
  </div>
);

const KEYS = [
  ["↑ ↓", "move"],
  ["← →", "fold"],
  ["Enter", "or double click: zoom to span"],
  ["F", "fit rows"],
  ["+ − 0", "or Ctrl and the wheel: zoom"],
  ["Shift ← →", "or drag: pan"],
] as const;
