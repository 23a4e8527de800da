import { useEffect, useState } from "preact/hooks";
import QuickLRU from "quick-lru";
import { recall, remember } from "./remembered.ts";
import { shared } from "./shared.ts";

/** `refused`: the server wants a token, and this is none or the wrong one. */
export const access = shared({ token: recall("token"), refused: false });

/** So that Back shows at once what it showed before, and can scroll to the same place. */
const lastAnswers = new QuickLRU<string, { data: unknown; at: number }>({ maxSize: 6 });

export function setToken(token?: string): void {
  remember("token", token);
  lastAnswers.clear();
  access.set({ token, refused: false });
}

/** Another tab may have signed in or out. Only a new page is sure to hold nothing that the token showed. */
function followOtherTabs(): void {
  const [token, own] = [recall("token"), access.get()];
  if (token === own.token) return;
  if (token === undefined) location.reload();
  else if (own.refused) access.set({ token, refused: false });
}

addEventListener("storage", followOtherTabs);
// A page that Back brings out of the browser's cache has heard nothing meanwhile.
addEventListener("pageshow", ({ persisted }) => persisted && followOtherTabs());

/** The link that serve prints is `#token=TOKEN`. The token must not stay in the address, which people pass on. */
export function takeTokenFromLink(goOnTo = "#/"): void {
  const token = /^#token=([!-~]+)$/.exec(location.hash)?.[1];
  if (!token) return;
  history.replaceState(history.state, "", goOnTo);
  setToken(token);
}

export interface Fault {
  /** Absent where nothing answered. */
  status?: number;
  message: string;
}

/** After a fault it keeps the last `data`, and `at` says when that came. */
export interface Answer<Data> {
  data?: Data;
  at?: number;
  fault?: Fault;
  /** A question is still open. A server that hangs gives no fault for a long time. */
  isLate?: boolean;
}

const [RETRY_MS, PULSE_MS, LATE_MS] = [2000, 3000, 5000];
/** A page that was hidden for longer cannot know that the server was there all the while. */
const UNWATCHED_MS = 30_000;
const LONGEST_PAUSE_MS = 10_000;
/** Above the server's own limit, so that it is the server that says when a question is too large. */
const LONGEST_WAIT_MS = 120_000;

async function get<Data>(route: string, signal: AbortSignal): Promise<Answer<Data>> {
  const { token } = access.get();
  const headers = token ? { authorization: `Bearer ${token}` } : undefined;
  try {
    const limit = AbortSignal.any([signal, AbortSignal.timeout(LONGEST_WAIT_MS)]);
    const response = await fetch(`api/${route}`, { headers, signal: limit });
    // It ends with this serve, so the page keeps nothing that would be of use to the port's next listener.
    const sessionKey = response.headers.get("tfwalk-session-key");
    if (sessionKey) setToken(sessionKey);
    if (response.ok) return { data: await response.json(), at: Date.now() };
    if (response.status === 401 && token === access.get().token) access.set({ token, refused: true });
    // A proxy's refusal is no JSON.
    const { error } = await response.json().catch(() => ({}));
    return { fault: { status: response.status, message: error ?? `The server answered ${response.status}.` } };
  } catch {
    return { fault: { message: "The server does not answer." } };
  }
}

export const willPass = ({ status }: Fault): boolean => status === undefined || status >= 500;

/**
 * Asks, and again as long as `everyMs` gives a time, which is counted from the last question. An answer that is late
 * is followed by a pause as long as it was late, so a slow server is not made slower. Without a time it only asks
 * whether the server is there, and for a new answer once the server has been away. A hidden page does not ask.
 */
export function useAnswer<Data>(route: string, everyMs?: (data: Data) => number | undefined): Answer<Data> {
  const [latest, setLatest] = useState<{ route: string; answer: Answer<Data> }>();
  const cached = () => (lastAnswers.get(route) ?? {}) as Answer<Data>;
  useEffect(() => {
    const stop = new AbortController();
    let [answer, timer, pausedAt] = [cached(), 0, 0];
    function show(next: Answer<Data>): void {
      answer = next;
      setLatest({ route, answer });
    }
    const periodMs = () => (answer.fault && willPass(answer.fault) ? RETRY_MS : answer.data && everyMs?.(answer.data));
    async function ask(isWanted: boolean): Promise<void> {
      pausedAt = document.hidden && answer.data !== undefined ? Date.now() : 0;
      if (pausedAt) return;
      const askedAt = Date.now();
      timer = setTimeout(() => show({ ...answer, isLate: true }), LATE_MS);
      const next = await get<Data>(isWanted ? route : "page/pulse", stop.signal);
      clearTimeout(timer);
      if (stop.signal.aborted) return;
      if (!isWanted && (next.fault || answer.isLate)) return ask(true);
      if (next.fault) show({ ...answer, ...next, isLate: false });
      else if (isWanted) {
        lastAnswers.set(route, next as Required<Answer<Data>>);
        show(next);
      }
      const waitMs = periodMs();
      const pauseMs = Math.abs((waitMs || PULSE_MS) - (Date.now() - askedAt));
      timer = setTimeout(() => ask(Boolean(waitMs)), Math.min(pauseMs, LONGEST_PAUSE_MS));
    }
    const resume = () => pausedAt && ask(Boolean(periodMs()) || Date.now() - pausedAt > UNWATCHED_MS);
    document.addEventListener("visibilitychange", resume, { signal: stop.signal });
    void ask(true);
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [route]);
  return latest?.route === route ? latest.answer : cached();
}
