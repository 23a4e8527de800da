// Any part of a webhook's address may be its secret, so none is shown.
import { createPoster } from "@tfwalk/export/alerts/post";
import { httpClient } from "@tfwalk/host/http";
import { cannotReach } from "@tfwalk/host/server-access";
import { type DoctorOptions, note, ok, type Result, wrong } from "./result.ts";

const MEND = "Check the address in TFWALK_ALERT_WEBHOOK, --alert-format, and any proxy on the way";
const summary = "This is a test from tfwalk doctor.";
const TESTS = {
  json: { version: 1, alert: "test", summary },
  slack: { text: summary },
  alertmanager: [{ labels: { alertname: "TfwalkTest" }, annotations: { summary } }],
};

/** Some webhooks fire on a GET too, so this asks for the root of the host, with no login. */
async function reach(url: URL, timeoutMs: number): Promise<Result> {
  const cannotTell = "whether the webhook takes a message. --post-test posts one";
  if (url.pathname === "/" && !url.search)
    return { ...note("a request to its host could fire it, so none was made"), cannotTell };
  try {
    const { status } = await httpClient(url.origin, timeoutMs).request({});
    const mayBeProxy = status === 407 || status >= 500;
    return {
      ...(mayBeProxy ? note(`its host or a proxy answers HTTP ${status}`) : ok("its host answers")),
      cannotTell,
    };
  } catch (error) {
    return wrong(cannotReach("its host", error as Error), MEND);
  }
}

export async function* checkWebhook(options: DoctorOptions): AsyncGenerator<Result> {
  const { alertWebhook, alertFormat = "json", postTest, timeout } = options;
  if (!alertWebhook) return;
  if (!postTest) return yield await reach(new URL(alertWebhook), timeout);
  const once = { attempts: 1, firstPauseMs: 0, attemptTimeoutMs: timeout };
  const posted = await createPoster(alertWebhook, once, new AbortController().signal).post(() => TESTS[alertFormat]);
  yield posted.taken
    ? ok(`it took a test message in the format ${alertFormat}`, "who sees it")
    : wrong(`it did not take a test message: ${posted.reason}`, MEND);
}
