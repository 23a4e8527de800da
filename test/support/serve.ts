// Starts the built `tfwalk serve` on a free port of loopback. Benchmarks use it too, so it imports nothing of vitest.
import { startProcess } from "./pipeline.ts";
import { until } from "./server-process.ts";

/** Adds `url`, `link`, `token`, `get` and `json` to a `serve` that was started, once it listens. By default the token is its own. */
export async function listening(service, given?) {
  let stdout = "";
  service.child.stdout.on("data", (chunk) => {
    stdout += chunk;
  });
  const url = await until("serve to listen", () => {
    if (!service.running()) throw new Error(`serve exited:\n${service.stderr()}`);
    return /^tfwalk is serving (\S+)\n/m.exec(stdout)?.[1];
  });
  const [link, token = given] = /https?:\S+#token=(\S+)/.exec(stdout) ?? [];
  const authorization = token ? { authorization: `Bearer ${token}` } : {};
  const get = (route, headers = {}) => fetch(url + route, { headers: { ...authorization, ...headers } });
  async function json(route) {
    const response = await get(route);
    if (!response.ok) throw new Error(`${route} gave ${response.status}: ${await response.text()}`);
    return response.json();
  }
  return Object.assign(service, { url, link, token, get, json });
}

/** Serves the state directory that a command with this `home` uses. The caller ends it, with `kill` or `stop`. */
export const startServe = (args, { home, env = {}, ...options }) =>
  listening(startProcess(["serve", "--port", "0", ...args], { home, env, ...options }), env.TFWALK_TOKEN);

/** A `serve` on a pipeline's Kafka and Redis, which the pipeline ends. Give it `--database`, or `TFWALK_DATABASE`. */
export const serveFleet = async (pipeline, args = [], options = {}) =>
  listening(
    await pipeline.service(["serve", "--port", "0", ...args], options),
    options.env?.TFWALK_TOKEN ?? pipeline.env.TFWALK_TOKEN,
  );

/** For runs of logs that were recorded on some day, which must not come to lie outside what is kept. */
export const KEEP_ALL = ["--keep-runs", "36500d", "--keep-spans", "36500d"];
