import { describeWait, formatElapsed } from "@tfwalk/model";
import type { LiveRun, LiveWork } from "@tfwalk/model/live-view";
import { caveatOf, lockText, resourcesText } from "@tfwalk/present/live/words";
import { counted, duration } from "../../report/index.ts";
import { runHref } from "../addresses.ts";
import { NO_PROJECT, seriesWords } from "../words.ts";
import { Meter, Outside } from "./small.tsx";

const CALL_WORDS = {
  open: { known: "in", inferred: "probably in" },
  ended: { known: "last call", inferred: "last call, probably" },
};

const isOverdue = (ms: number, usualMs?: number): boolean => usualMs !== undefined && ms > 1.5 * usualMs + 2000;

function OpenWork({ run, item, wholeMs }: { run: LiveRun; item: LiveWork; wholeMs: number }) {
  const { name, spanId, durationMs, usualMs, lastCall, callOpen, callInferred, retries, blockedCount } = item;
  const isFailure = item.stuck || run.alerts.some((alert) => alert.spanId === spanId);
  return (
    <li>
      <a class="mono" href={runHref(run.id, { span: name })}>
        {name}
      </a>
      <span class="figures">{formatElapsed(durationMs)}</span>
      <Meter part={durationMs} whole={wholeMs} mark={usualMs} look={isFailure ? "critical" : "open"} />
      <span class="facts-line">
        {item.stuck && <b>Stuck</b>}
        {blockedCount > 0 && <b>{blockedCount.toLocaleString("en")} waiting behind it</b>}
        {item.waitingFor && <b>{describeWait(item.waitingFor)}</b>}
        {usualMs !== undefined && <span>usually {duration(usualMs)}</span>}
        {lastCall && (
          <span>
            {CALL_WORDS[callOpen ? "open" : "ended"][callInferred ? "inferred" : "known"]} <code>{lastCall}</code>
          </span>
        )}
        {retries > 0 && <span>{counted(retries, "retry", "retries")}</span>}
      </span>
    </li>
  );
}

function Notices({ run }: { run: LiveRun }) {
  const [caveat, lock, holder] = [caveatOf(run), lockText(run), run.lock?.holder];
  // The alert about the lock has those words already.
  const isTold = run.alerts.some(({ kind }) => kind === "state_lock");
  return (
    <>
      {caveat && <p class="notice">{caveat}</p>}
      {run.alerts.map(({ kind, spanId, summary }) => (
        <p key={kind + spanId} class="notice alert">
          {summary}
        </p>
      ))}
      {lock && (holder || !isTold) && (
        <p class="notice">
          {!isTold && lock} {holder && <a href={runHref(holder.id)}>Open the run that holds the lock</a>}
        </p>
      )}
    </>
  );
}

/** The longest, and always the one that most wait for. */
function worthShowing(open: LiveWork[], count: number): LiveWork[] {
  const most = open.reduce((a, b) => (b.blockedCount > a.blockedCount ? b : a), open[0] as LiveWork);
  return open.indexOf(most) < count ? open.slice(0, count) : [...open.slice(0, count - 1), most];
}

export function LiveRunCard({ run, items }: { run: LiveRun; items: number }) {
  const { id, project = NO_PROJECT, phase, elapsedMs, usualMs, resources, open, status } = run;
  const shown = worthShowing(open, items);
  const more = open.length - shown.length + (run.moreOpen ?? 0);
  // A run that is not heard from comes without its open work.
  const isIdle = open.length + resources.working === 0 && !caveatOf(run);
  const wholeMs = Math.max(...shown.map((item) => Math.max(item.durationMs, item.usualMs ?? 0)));
  return (
    <li class="live-run" data-state={status === "running" && run.alerts.length > 0 ? "alert" : status}>
      <div class="who">
        <a class="title" href={runHref(id)}>
          {project} <span class="quiet">{seriesWords(run)}</span>
        </a>
        <p class="facts-line">
          <span class="chip">{status === "lost" ? `lost in ${phase}` : phase}</span>
          {run.host && <span>{run.host}</span>}
          <Outside href={run.ciUrl}>{run.ciJob ?? "CI job"}</Outside>
        </p>
      </div>
      <div class="progress">
        <p>
          <b class="elapsed">{formatElapsed(elapsedMs)}</b>{" "}
          {usualMs !== undefined && (
            <span class={isOverdue(elapsedMs, usualMs) ? "slower" : "quiet"}>usually {duration(usualMs)}</span>
          )}
        </p>
        <span class="shares" aria-hidden="true">
          <span class="resource" style={{ flexGrow: resources.done }} />
          <span class="open" style={{ flexGrow: resources.working }} />
          <span class="queue" style={{ flexGrow: resources.queued }} />
          <span
            style={{
              flexGrow: Math.max(0, (resources.total ?? 0) - resources.done - resources.working - resources.queued),
            }}
          />
        </span>
        <p class="quiet">{resourcesText(run)}</p>
      </div>
      <div class="doing">
        <Notices run={run} />
        <ul class="open-work">
          {shown.map((item) => (
            <OpenWork key={item.spanId} run={run} item={item} wholeMs={wholeMs} />
          ))}
        </ul>
        {more > 0 && <p class="quiet">and {more.toLocaleString("en")} more at work</p>}
        {isIdle && <p class="quiet">No resource or provider is at work.</p>}
      </div>
    </li>
  );
}
