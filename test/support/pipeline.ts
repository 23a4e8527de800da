// Runs the built services as their own processes, on servers from ./kafka.ts and ./redis.ts.
import { randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { executable, tfwalkScript } from "./built.ts";
import { freePort } from "./ports.ts";
import { removeDirectory, temporaryDirectory, until } from "./server-process.ts";
import { spansOf } from "./spans.ts";

/** Starts the built command with nothing of the developer's environment but PATH. */
export function startProcess(
  args,
  { home, script, env = {}, nodeArguments = [], port = env.TFWALK_METRICS_PORT, stdin = "ignore" },
) {
  const inNode = [process.execPath, ...nodeArguments, script ?? tfwalkScript];
  const [program, ...first] = executable && !script ? [executable] : inNode;
  const child = execa(program, [...first, ...args], {
    cwd: home,
    env: { PATH: process.env.PATH, HOME: home, CHECKPOINT_DISABLE: "1", ...env },
    extendEnv: false,
    reject: false,
    stdin,
    forceKillAfterDelay: false,
  });
  let stderr = "";
  child.stderr.on("data", (chunk) => {
    stderr += chunk;
  });
  const get = (route) => fetch(`http://127.0.0.1:${port}${route}`);
  const status = (route) =>
    get(route).then(
      (response) => response.status,
      () => 0,
    );
  const signal = (name) => {
    child.kill(name);
    return child;
  };
  const running = () => child.exitCode === null && child.signalCode === null;
  const metrics = async () => (await get("/metrics")).text();
  const service = {
    child,
    port: Number(port),
    running,
    status,
    metrics,
    stderr: () => stderr,
    /** Its log, every line of which must be JSON. */
    log: () =>
      stderr
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
    /** The sum of the series whose name and labels begin like this. */
    async metric(start) {
      const lines = (await metrics()).split("\n").filter((line) => line.startsWith(start));
      return lines.length > 0 ? lines.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0) : undefined;
    },
    async ready() {
      await until(
        () => `${args[0]} to be ready:\n${stderr}`,
        async () => {
          if (!running()) throw new Error(`${args[0]} exited:\n${stderr}`);
          return (await status("/readyz")) === 200;
        },
      );
      return service;
    },
    stop: () => signal("SIGTERM"),
    kill: () => signal("SIGKILL"),
  };
  return service;
}

/** A pipeline with a topic prefix and a directory of its own. `close` kills whatever it started. */
export function createPipeline({ kafka, redis, env: shared = {} }) {
  const prefix = `t${randomBytes(5).toString("hex")}`;
  const directory = temporaryDirectory("pipeline");
  const out = path.join(directory, "spans.jsonl");
  const env = {
    TFWALK_BROKERS: kafka?.brokers,
    TFWALK_TOPIC_PREFIX: prefix,
    TFWALK_PARTITIONS: "4",
    TFWALK_SESSION_TIMEOUT: "6s",
    TFWALK_REDIS: redis?.url,
    ...shared,
  };
  const started = [];

  function command(args, options = {}) {
    const service = startProcess(args, { ...options, home: directory, env: { ...env, ...options.env } });
    started.push(service);
    return service;
  }
  async function service(args, options = {}) {
    const port = String(await freePort());
    return command(args, {
      ...options,
      env: { TFWALK_METRICS_HOST: "127.0.0.1", TFWALK_METRICS_PORT: port, ...options.env },
    });
  }

  return {
    prefix,
    directory,
    env,
    started,
    service,
    /** A command that is expected to end by itself. Gives its result. */
    run: (args, options = {}) => command(args, options).child,
    tailer: (args, options = {}) => service(["tail", "--state", path.join(directory, "state"), ...args], options),
    parser: (args = [], options = {}) => service(["parser", ...args], options),
    /** By default it writes to the file that `exported` reads. */
    exporter: (args = ["--out", out], options = {}) => service(["exporter", ...args], options),
    exported() {
      const text = existsSync(out) ? readFileSync(out, "utf8") : "";
      return spansOf(text.slice(0, text.lastIndexOf("\n") + 1));
    },
    /** What `tfwalk trace` makes of the same files. */
    async traced(files, options = {}) {
      const traced = path.join(directory, "traced.jsonl");
      const { exitCode, stderr } = await command(["trace", ...files, "--quiet", "--out", traced], options).child;
      if (exitCode !== 0) throw new Error(stderr);
      return spansOf(readFileSync(traced, "utf8"));
    },
    async close() {
      await Promise.all(started.map((one) => one.kill()));
      await removeDirectory(directory);
    },
  };
}

export const idOf = ({ traceId, spanId }) => `${traceId}/${spanId}`;
export const inIdOrder = (spans) => spans.toSorted((a, b) => idOf(a).localeCompare(idOf(b)));
