import { pageLink, SLOWDOWN_BODIES, type Slowdown } from "@tfwalk/present/notices";
import type { Audience } from "./audience.ts";
import type { NoticeOptions } from "./options.ts";
import { createPoster, type PostResult } from "./post.ts";

export { type Audience, audiencesOf, hearing } from "./audience.ts";

/** One attempt: whoever found the slowdown finds it again at the next look. */
const POLICY = { attempts: 1, firstPauseMs: 0, attemptTimeoutMs: 10_000 };

/** `view` is the series' address on the page of `serve`. */
export async function postSlowdown(
  { url, format }: Audience,
  { pageUrl }: NoticeOptions,
  slowdown: Omit<Slowdown, "pageUrl">,
  view: string,
): Promise<PostResult> {
  const stop = new AbortController();
  const body = () => SLOWDOWN_BODIES[format]({ ...slowdown, pageUrl: pageLink(pageUrl, view) }, Date.now());
  return createPoster(url, POLICY, stop.signal)
    .post(body)
    .finally(() => stop.abort());
}
