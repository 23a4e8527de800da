import { describe, expect, it, onTestFinished, vi } from "vitest";
import { startReceiver } from "../../../test/support/receiver.ts";
import { notice, TRACE_ID, us } from "../../trace/test/alerts/scene.ts";
import { openNotifier } from "../src/alerts/notifier.ts";
import { MAX_QUEUED } from "../src/alerts/webhook.ts";

const MINUTE = 60_000;
const resolved = notice({ status: "resolved", resolvedUs: us(400), summary: "It finished" });
const retry = { attempts: 3, firstPauseMs: 5, attemptTimeoutMs: 10_000 };

function open(url, format = "json", policy = retry) {
  const lines = [];
  const notifier = openNotifier({
    writeLine: (line) => lines.push(line),
    traceUrlOf: (id) => `https://traces.example/${id}?a=1&b=|`,
    webhooks: url && [{ url, format, retry: policy, projects: ["*"] }],
  });
  onTestFinished(() => notifier.close(0));
  return { notifier, lines };
}

async function deliver(url, notices, format, policy) {
  const { notifier, lines } = open(url, format, policy);
  notifier.notify(notices, Date.now());
  const { counts } = notifier;
  if (url) await vi.waitUntil(() => counts.postponed > 0 || counts.delivered + counts.failed >= notices.length, 30_000);
  await notifier.close(0);
  return { lines, counts };
}

describe("what is told", () => {
  it("is one line, once, however often it is replayed", async () => {
    const { lines } = await deliver(undefined, [notice(), notice(), resolved, notice(), resolved]);
    const rest = `workspace prod, host runner-1, job deploy #7 | trace https://traces.example/${TRACE_ID}?a=1&b=|`;
    expect(lines).toEqual([
      `ALERT stalled: Stuck on aws_db_instance.main | ${rest}`,
      `RESOLVED stalled: It finished | ${rest}`,
    ]);
  });

  it("names a lock's holder that is slow to find, but does not hold up an exit for it", async () => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const lines = [];
    const holder = { id: "12345678", certain: true, elapsedMs: 1000, phase: "apply" };
    const holderOf = () => new Promise((resolve) => setTimeout(resolve, 6000, holder));
    const notifier = openNotifier({ writeLine: (line) => lines.push(line), traceUrlOf() {}, holderOf });
    const wait = (alertId) => notifier.notify([notice({ kind: "state_lock", alertId })], Date.now());
    wait("first");
    await vi.advanceTimersByTimeAsync(6000);
    wait("second");
    await Promise.all([notifier.close(0), vi.advanceTimersByTimeAsync(2000)]);
    expect(lines.map((line) => line.includes("held by run 12345678"))).toEqual([true, false]);
  });

  it("is nothing of an old log, not even a late resolution", () => {
    const { notifier, lines } = open();
    notifier.notify([notice()], Date.now() - 11 * MINUTE);
    notifier.notify([resolved], Date.now());
    expect(lines).toEqual([]);
    expect(notifier.counts.stale).toBe(2);
  });

  it("includes a stall that took longer than a log stays fresh, and its end however late", () => {
    const { notifier, lines } = open();
    notifier.notify([notice({ silentMs: 15 * MINUTE })], Date.now() - 15 * MINUTE);
    notifier.notify([resolved], Date.now() - 600 * MINUTE);
    expect(lines).toHaveLength(2);
  });

  it("cannot move a terminal's cursor or forge a line", async () => {
    const { lines } = await deliver(undefined, [notice({ summary: `a\u001b[2J\nb\u202e\u009b${"c".repeat(9000)}` })]);
    expect(lines[0]).toMatch(/^ALERT stalled: a \[2J b {2}c{900,1000}… \| workspace/);
  });
});

describe("formats", () => {
  it("posts the documented JSON", async () => {
    const receiver = await startReceiver();
    await deliver(receiver.url, [notice(), resolved]);
    expect(receiver.bodies()[1]).toEqual({
      version: 1,
      id: "run1:stalled:v:resolved",
      alertId: "run1:stalled:v",
      alert: "stalled",
      status: "resolved",
      summary: "It finished",
      firedAt: "2023-11-14T22:18:20.000Z",
      resolvedAt: "2023-11-14T22:20:00.000Z",
      vertex: "aws_db_instance.main",
      blocked: 2,
      thresholdMs: 300_000,
      workspace: "prod",
      host: "runner-1",
      ciJob: "deploy #7",
      ciUrl: "https://ci.example/7",
      runId: "run1",
      traceId: TRACE_ID,
      spanId: "v",
      traceUrl: `https://traces.example/${TRACE_ID}?a=1&b=|`,
    });
  });

  it.each([
    ["json", { status: "resolved", outcome: "failed" }],
    ["slack", { text: "FAILED stalled: It failed" }],
    [
      "alertmanager",
      expect.arrayContaining([
        expect.objectContaining({ annotations: expect.objectContaining({ outcome: "failed" }) }),
      ]),
    ],
  ])("says in %s that the work failed", async (format, body) => {
    const receiver = await startReceiver();
    await deliver(receiver.url, [notice(), { ...resolved, summary: "It failed", outcome: "failed" }], format);
    expect(receiver.bodies()).toMatchObject([expect.anything(), body]);
  });

  it("keeps names as text in Slack, and links only to the web", async () => {
    const receiver = await startReceiver();
    const place = { workspace: "<@U1>", ciUrl: "javascript:x|y><!here>" };
    await deliver(receiver.url, [notice({ summary: 'Stuck on a.b["<!channel> &amp;"]', place })], "slack");
    const [{ text, blocks }] = receiver.bodies();
    expect(text).toBe('ALERT stalled: Stuck on a.b["&lt;!channel&gt; &amp;amp;"]');
    expect(String(receiver.requests[0].bytes).match(/<[^>]*>/g)).toEqual([
      `<https://traces.example/${TRACE_ID}?a=1&amp;b=%7C|Open the trace>`,
    ]);
    expect(blocks[0].text).toMatchObject({ type: "plain_text", text });
  });
});

describe("a troubled webhook", () => {
  const answering =
    (...statuses) =>
    (response, { index }) =>
      response.writeHead(statuses[index] ?? statuses.at(-1), { location: "/elsewhere" }).end();

  it("is tried again, and still hears of firing before resolving", async () => {
    const receiver = await startReceiver(answering(503, 429, 200));
    const { counts } = await deliver(receiver.url, [notice(), resolved]);
    expect(receiver.bodies().map((body) => body.status)).toEqual(["firing", "firing", "firing", "resolved"]);
    expect(counts).toMatchObject({ delivered: 2, failed: 0 });
  });

  it("is left alone for as long as it asks", async () => {
    const receiver = await startReceiver((response, { index }) =>
      response.writeHead(index === 0 ? 429 : 200, { "retry-after": "1" }).end(),
    );
    await deliver(receiver.url, [notice()]);
    expect(receiver.requests[1].atMs - receiver.requests[0].atMs).toBeGreaterThanOrEqual(990);
  });

  it.each([
    [404, 2],
    [302, 2],
  ])("that answers %i gets %i requests for two notices, and one warning", async (status, requests) => {
    const receiver = await startReceiver(answering(status));
    const { lines, counts } = await deliver(`${receiver.url}/hook`, [notice(), resolved]);
    expect(receiver.requests.map((request) => request.url)).toEqual(Array(requests).fill("/hook"));
    expect(lines.slice(2)).toEqual([`The alert webhook missed a notice: HTTP ${status}`]);
    expect(counts.failed).toBe(2);
  });

  it("is tried for more than one round, and still hears of firing before resolving", async () => {
    const receiver = await startReceiver(answering(...Array(7).fill(500), 200));
    const { notifier } = open(receiver.url);
    notifier.notify([notice(), resolved], Date.now());
    await notifier.close(30_000);
    expect(receiver.bodies().map(({ status }) => status)).toEqual([...Array(8).fill("firing"), "resolved"]);
    expect(notifier.counts).toMatchObject({ delivered: 2, failed: 0 });
  });

  it("that never answers is given up on at exit", async () => {
    const receiver = await startReceiver(() => {});
    const { lines } = await deliver(receiver.url, [notice()], "json", { ...retry, attemptTimeoutMs: 200 });
    expect(lines.slice(1)).toEqual([
      "The alert webhook is failing, and notices wait for it: no answer in 0.2s",
      "The alert webhook missed a notice: not sent before exit",
    ]);
  });

  it("has its credentials sent as a header, and no part of its URL logged", async () => {
    const receiver = await startReceiver();
    const url = `${receiver.url.replace("//", "//bot:p%40ss@")}/canary?token=canary`;
    await deliver(url, [notice()]);
    expect(receiver.requests[0].headers.authorization).toBe(`Basic ${btoa("bot:p@ss")}`);
    receiver.stop();
    const { lines } = await deliver(url, [notice()]);
    expect(lines[1]).toBe("The alert webhook is failing, and notices wait for it: ECONNREFUSED");
    expect(lines.join()).not.toContain("canary");
  });

  it("holds a bounded queue, and is abandoned at exit", async () => {
    const receiver = await startReceiver(() => {});
    const { notifier } = open(receiver.url, "json", { ...retry, attemptTimeoutMs: 600_000 });
    notifier.notify(
      Array.from({ length: MAX_QUEUED + 5 }, (_, n) => notice({ alertId: `a${n}` })),
      Date.now(),
    );
    await vi.waitFor(() => expect(receiver.requests).toHaveLength(1), 20_000);
    await notifier.close(50);
    expect(notifier.counts).toMatchObject({ dropped: 5, failed: MAX_QUEUED });
  });
});

describe("a kept notice", () => {
  const kept = (one, raisedAtMs = Date.now()) => ({ notice: one, writtenAtMs: raisedAtMs, raisedAtMs });
  const never = new AbortController().signal;

  it("is tried until it is taken, holding up its own resolution and no other alert", async () => {
    const taken = [];
    const receiver = await startReceiver((response, { json, index }) => {
      const refused = json.id === "run1:stalled:v:firing" && index < 8;
      if (!refused) taken.push(json.id);
      response.writeHead(refused ? 500 : 200).end();
    });
    const { notifier, lines } = open(receiver.url);
    const notices = [notice(), resolved, notice({ alertId: "other" })];
    const done = await Promise.all(
      notices.map((one) => notifier.notifyKept(kept(one, Date.now() - 60 * MINUTE), never)),
    );
    expect(done).toEqual([true, true, true]);
    expect(taken).toEqual(["other:firing", "run1:stalled:v:firing", "run1:stalled:v:resolved"]);
    expect(notifier.counts).toMatchObject({ delivered: 3, postponed: 2, failed: 0 });
    expect(lines).toContain("The alert webhook is failing, and notices wait for it: HTTP 500");
  });

  it.each([
    ["after a day", 503, 25 * 60 * MINUTE],
    ["when it is refused", 400, 0],
  ])("is given up %s", async (_, status, ageMs) => {
    const receiver = await startReceiver((response) => response.writeHead(status).end());
    const { notifier } = open(receiver.url);
    expect(await notifier.notifyKept(kept(notice(), Date.now() - ageMs), never)).toBe(true);
    expect(notifier.counts).toMatchObject({ failed: 1, postponed: 0 });
  });

  it("is handed back when it is withdrawn or the process stops, and can be sent again", async () => {
    let status = 503;
    const receiver = await startReceiver((response) => response.writeHead(status).end());
    const { notifier } = open(receiver.url);
    const withdrawn = new AbortController();
    const first = [notice(), resolved].map((one) => notifier.notifyKept(kept(one), withdrawn.signal));
    await vi.waitUntil(() => notifier.counts.postponed > 0, 20_000);
    withdrawn.abort();
    expect(await Promise.all(first)).toEqual([false, false]);
    status = 200;
    expect(await notifier.notifyKept(kept(notice()), never)).toBe(true);
    status = 503;
    const last = notifier.notifyKept(kept(resolved), never);
    await notifier.close(0);
    expect(await last).toBe(false);
    expect(notifier.counts).toMatchObject({ delivered: 1, failed: 0 });
  });
});

describe("the webhooks of teams", () => {
  const of = (project, more) => notice({ alertId: `${project}-alert`, place: { project }, ...more });
  const projectsIn = (receiver) => receiver.bodies().map(({ project }) => project);

  function notifierFor(webhooks) {
    const lines = [];
    const notifier = openNotifier({
      writeLine: (line) => lines.push(line),
      webhooks: webhooks.map((each) => ({ format: "json", retry, ...each })),
    });
    onTestFinished(() => notifier.close(0));
    return { notifier, lines };
  }

  it("each hear of their own projects, once", async () => {
    const [all, pay, web] = await Promise.all([1, 2, 3].map(() => startReceiver()));
    const { notifier } = notifierFor([
      { url: all.url, projects: ["*"] },
      { team: "pay", url: pay.url, projects: ["pay/*"] },
      { team: "web", url: web.url, projects: ["web/*"] },
      { team: "again", url: web.url, projects: ["web/cdn"] },
    ]);
    const projects = ["payroll", undefined, "pay/db", "web/cdn"];
    notifier.notify(
      projects.map((project) => of(project)),
      Date.now(),
    );
    await notifier.close(10_000);
    expect([all, pay, web].map(projectsIn)).toEqual([projects, ["pay/db"], ["web/cdn"]]);
  });

  it("are reminded only of their own alerts", async () => {
    const pay = await startReceiver();
    const { notifier } = notifierFor([
      { team: "pay", url: pay.url, projects: ["pay/*"], format: "alertmanager", remindMs: 10 },
    ]);
    notifier.notify([of("web/cdn"), of("pay/db")], Date.now());
    await vi.waitUntil(() => pay.requests.length > 2, 30_000);
    expect(
      new Set(
        pay
          .bodies()
          .flat()
          .map(({ labels }) => labels.project),
      ),
    ).toEqual(new Set(["pay/db"]));
  });

  it("wait for no other team's, and are named without their URL", async () => {
    const [pay, web] = [await startReceiver(() => {}), await startReceiver()];
    const { notifier, lines } = notifierFor([
      { team: "pay", url: `${pay.url}/secret`, projects: ["pay/*"] },
      { team: "web", url: web.url, projects: ["web/*"] },
    ]);
    notifier.notify(
      Array.from({ length: MAX_QUEUED + 1 }, (_, index) => of(`pay/${index}`)),
      Date.now(),
    );
    const kept = { notice: of("web/cdn"), writtenAtMs: Date.now(), raisedAtMs: Date.now() };
    expect(await notifier.notifyKept(kept, new AbortController().signal)).toBe(true);
    expect(projectsIn(web)).toEqual(["web/cdn"]);
    expect(lines.filter((line) => line.includes("webhook"))).toEqual([
      "The webhook of the team pay missed a notice: 1000 notices are waiting",
    ]);
  });
});
