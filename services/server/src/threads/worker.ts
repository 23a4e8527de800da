// A worker of serve, for all that may compute for long.
import { deserialize } from "node:v8";
import { messageOf } from "@tfwalk/host";
import { createLogger } from "@tfwalk/host/logger";
import type { Whose } from "@tfwalk/model/expected";
import type { Grant } from "@tfwalk/model/grant";
import type { Owner } from "@tfwalk/store/history";
import { expectedOf, pastIn } from "@tfwalk/store/query";
import workerpool from "workerpool";
import { storeRecords } from "../fleet/store-records.ts";
import { createApp } from "../http/routes.ts";
import { withSources } from "../http/scope.ts";
import { admitRequests } from "../intake/admit-requests.ts";
import type { Body } from "../intake/body.ts";
import { MAINTENANCE_TASKS } from "../maintenance.ts";
import type { ServeOptions } from "../options.ts";
import { POOLED_ROUTES } from "../routes/index.ts";
import { openSources } from "../sources.ts";

// Ctrl-C reaches the whole group, and serve says when its workers end. An error here is an answer with nobody to take it.
process.on("SIGINT", () => {}).on("error", () => process.exit(1));

const options: ServeOptions = deserialize(Buffer.from(process.env.TFWALK_WORKER_OPTIONS ?? "", "base64"));
const sources = await openSources(options, createLogger("tfwalk-serve", options.logLevel));
const app = createApp(sources.log);
app.use(withSources(sources));
for (const addRoutes of POOLED_ROUTES) addRoutes(app);

const tasks = {
  async answer(url: string, requestHeaders: [string, string][], projects: string[]) {
    const ask = () => app.fetch(new Request(url, { headers: requestHeaders }), { projects });
    let response = await ask();
    // The store's file may have been removed under the request, or made again by a process that has yet to give it tables.
    if (response.status === 500 && !options.database)
      response = await sources.history({ afresh: true }).then(ask, () => response);
    const body = response.body && (await response.arrayBuffer());
    return { status: response.status, headers: [...response.headers], body };
  },
  ...pastIn(sources.history),
  expected: async (whose: Whose) => expectedOf(await sources.history(), whose),
  /** An error loses its class on the way to another process. */
  async store(values: (Uint8Array | null)[]): Promise<Awaited<ReturnType<typeof storeRecords>> | { outage: string }> {
    try {
      return await storeRecords(await sources.history(), values);
    } catch (error) {
      return { outage: messageOf(error) };
    }
  },
  admit: async (grant: Grant, bodies: Body[]) =>
    admitRequests(
      { history: await sources.history(), live: sources.live, inFleet: Boolean(options.brokers && options.redis) },
      grant,
      bodies,
    ),
  noteProgress: async (owners: Owner[]) => (await sources.history()).owners.noteProgress(owners),
  isUnattended: async () => (await sources.history()).waiting.isUnattended({ spans: Boolean(options.backend) }),
  maintain: async (index: number) => MAINTENANCE_TASKS[index]?.run(sources),
};

export type Tasks = typeof tasks;
workerpool.worker(tasks);
