import { appendFileSync } from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { startAlertmanager } from "./support/monitoring.ts";
import { describeWith } from "./support/programs.ts";
import { startReceiver } from "./support/receiver.ts";
import { SERVER_PROGRAMS, sharedServers, soon } from "./support/shared-servers.ts";
import { tinyLog } from "./support/tiny-log.ts";

describeWith(SERVER_PROGRAMS, "a parser's notices", () => {
  const servers = sharedServers();

  /** A followed run that stalls. `end` finishes it and stops its tailer, so that no further record comes. */
  async function stalledRun(env) {
    const pipeline = servers.pipeline({ TFWALK_STALLED: "1s", TFWALK_SESSION_TIMEOUT: "3s", ...env });
    const [file, log] = [path.join(pipeline.directory, "tf.log"), tinyLog(Date.now())];
    appendFileSync(file, log.whole("a") + log.begin("slow"));
    const [parser, tailer] = await Promise.all([pipeline.parser(), pipeline.tailer([file, "--end-on-stop"])]);
    return {
      pipeline,
      parser,
      async end() {
        appendFileSync(file, tinyLog(Date.now()).end("slow"));
        await tailer.stop();
      },
      async stored(kind) {
        const hashes = Object.values(await servers.redis.dump(`${pipeline.prefix}:checkpoint*`));
        return hashes.flatMap((hash) => Object.keys(hash)).filter((field) => field.startsWith(`${kind}:`));
      },
    };
  }

  /** It answers as `troubled` does until it is mended. */
  async function troubledWebhook(troubled) {
    const webhook = { mended: false, taken: [] };
    const receiver = await startReceiver((response, { json }) => {
      if (!webhook.mended) return troubled(response);
      webhook.taken.push(json.status);
      response.end();
    });
    return Object.assign(webhook, receiver);
  }

  it.each([
    ["is killed before the webhook has answered", "kill", () => {}],
    ["is stopped while the webhook is down", "stop", (response) => response.writeHead(503).end()],
  ])("are delivered by the next parser, the same and in order, when it %s", async (_, how, troubled) => {
    const webhook = await troubledWebhook(troubled);
    const { pipeline, parser, end, stored } = await stalledRun({ TFWALK_ALERT_WEBHOOK: webhook.url });
    await soon(() => webhook.requests).not.toHaveLength(0);
    await end();
    await soon(() => stored("ended")).toHaveLength(1);
    await parser[how]();

    webhook.mended = true;
    await pipeline.parser();
    await soon(() => stored("notice")).toEqual([]);
    expect(webhook.taken).toEqual(["firing", "resolved"]);
    expect(new Set(webhook.requests.map(({ bytes }) => String(bytes))).size).toBe(2);
  });

  it("go to their own team's webhook, and are kept for one that is down", async () => {
    const [shop, other] = [await startReceiver(), await startReceiver()];
    const down = await troubledWebhook((response) => response.writeHead(503).end());
    const teams = {
      down: { projects: ["shop/db"], url: down.url },
      shop: { projects: ["shop/*"], url: shop.url },
      other: { projects: ["other/*"], url: other.url },
    };
    const { stored } = await stalledRun({ TFWALK_TEAM_WEBHOOKS: JSON.stringify(teams), TFWALK_PROJECT: "shop/db" });
    await soon(shop.bodies).toMatchObject([{ status: "firing", project: "shop/db" }]);
    expect(await stored("notice")).toHaveLength(1);
    down.mended = true;
    await soon(() => stored("notice")).toEqual([]);
    expect([down.taken, shop.requests.length, other.requests]).toEqual([["firing"], 1, []]);
  });

  it("are saved again when Redis loses them while the webhook is down", async () => {
    const webhook = await troubledWebhook((response) => response.writeHead(503).end());
    const { pipeline, parser, stored } = await stalledRun({ TFWALK_ALERT_WEBHOOK: webhook.url });
    await soon(() => webhook.requests.length).toBeGreaterThan(1);
    await servers.redis.wipe();
    await soon(() => stored("notice")).toHaveLength(1);
    await parser.kill();
    webhook.mended = true;
    await pipeline.parser();
    await soon(() => webhook.taken).toEqual(["firing"]);
  });

  describeWith(["alertmanager"], "in Alertmanager", () => {
    it("outlast a restart of both, and a loss of Redis", async () => {
      const alertmanager = await startAlertmanager((await startReceiver()).url);
      const { pipeline, parser, end, stored } = await stalledRun({
        TFWALK_ALERT_WEBHOOK: `${alertmanager.url}/api/v2/alerts`,
        TFWALK_ALERT_FORMAT: "alertmanager",
      });
      const labels = async () => (await alertmanager.alerts()).map((alert) => alert.labels);
      await soon(labels).toHaveLength(1);
      await soon(() => stored("notice")).toEqual([]);
      const before = await labels();
      await parser.stop();
      await Promise.all([alertmanager.kill(), servers.redis.wipe()]);
      await alertmanager.start();
      expect(await labels()).toEqual([]);

      await pipeline.parser();
      await soon(labels).toEqual(before);
      await end();
      const lifeMs = async () => Date.parse((await alertmanager.alerts())[0]?.endsAt ?? 0) - Date.now();
      await soon(lifeMs).toBeLessThan(60_000);
    });
  });
});
