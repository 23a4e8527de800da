// A thread of serve, for all that may compute for long.
import { workerData } from "node:worker_threads";
import { messageOf } from "@tfwalk/host";
import { createLogger } from "@tfwalk/host/logger";
import { expectedOf, pastIn } from "@tfwalk/store/query";
import type { Whose } from "@tfwalk/store/query/expectations";
import workerpool from "workerpool";
import { storeRecords } from "../fleet/store-records.ts";
import { createApp } from "../http/routes.ts";
import { MAINTENANCE_TASKS } from "../maintenance.ts";
import type { ServeOptions } from "../options.ts";
import { POOLED_ROUTES } from "../routes/index.ts";
import { openSources } from "../sources.ts";

const options: ServeOptions = workerData;
const sources = await openSources(options, createLogger("tfwalk-serve", options.logLevel));
const app = createApp(sources.log);
for (const addRoutes of POOLED_ROUTES) addRoutes(app, sources);

const tasks = {
  async answer(url: string, requestHeaders: [string, string][]) {
    const response = await app.fetch(new Request(url, { headers: requestHeaders }));
    const body = response.body && (await response.arrayBuffer());
    return { status: response.status, headers: [...response.headers], body };
  },
  ...pastIn(sources.history),
  expected: async (whose: Whose) => expectedOf(await sources.history(), whose),
  /** An error loses its class on the way to another thread. */
  async store(values: (Uint8Array | null)[]): Promise<Awaited<ReturnType<typeof storeRecords>> | { outage: string }> {
    try {
      return await storeRecords(await sources.history(), values);
    } catch (error) {
      return { outage: messageOf(error) };
    }
  },
  maintain: async (index: number) => MAINTENANCE_TASKS[index]?.run(sources),
};

export type Tasks = typeof tasks;
workerpool.worker(tasks);
