import {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import Libsql from "libsql";
import { describe, expect, it, onTestFinished } from "vitest";
import { leftBehind } from "../services/wrapper/src/doctor/state.ts";
import { startJaeger } from "./support/jaeger.ts";
import { startSecuredKafka } from "./support/kafka.ts";
import { OWN_LOGS } from "./support/log-files.ts";
import { startMuteListener } from "./support/mute-listener.ts";
import { freePort } from "./support/ports.ts";
import { describeWith, itWith, program } from "./support/programs.ts";
import { startReceiver } from "./support/receiver.ts";
import { startServe } from "./support/serve.ts";
import { makeCertificate } from "./support/server-process.ts";
import { scratchDirectory, tfwalk, tfwalkCommand, writeFiles } from "./support/workspace.ts";

const SECRET = "s3cr3t-never-shown";
const LOG = path.join(OWN_LOGS, "estate.terraform-1.15.log.gz");
const nobody = async () => `127.0.0.1:${await freePort()}`;

/** The results of one check, each as a line. Every call also holds the exit code to them, and looks for secrets. */
async function doctor(check, args = [], { env = {}, ...options } = {}) {
  const { stdout, stderr, exitCode } = await tfwalk(["doctor", "--json", "--timeout", "60s", ...args], {
    env,
    ...options,
  });
  expect(stderr).toBe("");
  for (const secret of [SECRET, env.TFWALK_TOKEN ?? SECRET]) expect(stdout).not.toContain(secret);
  const { ok, results } = JSON.parse(stdout);
  expect([ok, exitCode]).toEqual(results.some(({ status }) => status === "wrong") ? [false, 1] : [true, 0]);
  return results
    .filter((result) => result.check === check)
    .map(({ status, found, mend }) => `${status}: ${found}${mend ? ` -> ${mend}` : ""}`)
    .join("\n");
}

const snapshot = (directory) =>
  ["", ...readdirSync(directory, { recursive: true })].map((name) => [
    name,
    statSync(path.join(directory, name)).mtimeMs,
  ]);

it("checks only what is configured, and makes nothing", async () => {
  const cwd = scratchDirectory();
  const { stdout, exitCode } = await tfwalk(["doctor", "--timeout", "60s"], { cwd, env: { PATH: cwd } });
  expect(stdout).toMatch(/^note +shims +no shim is on PATH.*\nok +state .* can be made/);
  expect(stdout).toContain("No problem was found. Not configured: server, backend, webhook, kafka.");
  expect([exitCode, readdirSync(cwd)]).toEqual([0, []]);
});

it("gives up on all that never answer", async () => {
  const { port, close } = await startMuteListener({ drops: false });
  onTestFinished(close);
  const url = `http://127.0.0.1:${port}`;
  const flags = ["--server", url, "--otlp", url, "--alert-webhook", `${url}/hook`, "--brokers", `127.0.0.1:${port}`];
  const { stdout, exitCode } = await tfwalk(["doctor", "--timeout", "1s", ...flags]);
  for (const check of ["server", "backend", "webhook", "kafka"])
    expect(stdout).toMatch(new RegExp(`WRONG +${check} .*no answer in 1`));
  expect(exitCode).toBe(1);
});

itWith(["terraform"], "finds a shim that comes too late, and one whose tfwalk or Terraform has gone", async () => {
  const cwd = scratchDirectory();
  const [bin, shims] = [path.join(cwd, "bin"), path.join(cwd, "the shims")];
  mkdirSync(bin);
  symlinkSync(program("terraform"), `${bin}/terraform`);
  await tfwalk(["shims", shims], { cwd, env: { PATH: bin } });
  const check = (...places) => doctor("shims", [], { cwd, env: { PATH: places.join(":") } });
  expect(await check(shims, bin)).toBe(`ok: ${shims}/terraform comes first on PATH, and starts ${bin}/terraform`);
  expect(await check(bin, shims)).toContain(
    `wrong: ${bin}/terraform comes before its shim on PATH, so it runs untraced -> export PATH='${shims}'`,
  );

  symlinkSync(program("terraform"), `${bin}/terraform1.9.8`);
  const shim = `${shims}/terraform`;
  writeFileSync(shim, readFileSync(shim, "utf8").replaceAll(tfwalkCommand.at(-1), `${cwd}/gone`));
  expect(await check(shims, bin)).toMatch(
    /^wrong: .*gone\) is missing.* -> tfwalk shims .*\nnote: .*terraform1.9.8 has no shim/,
  );
  rmSync(bin, { recursive: true });
  expect(await check(shims)).toMatch(/^wrong: .* finds no terraform to start/);
});

describe("the state directory", () => {
  const check = (state) => doctor("state", ["--state", state]);

  it("is read and left as it was, also with a history that is damaged or from a later release", async () => {
    const state = scratchDirectory();
    const file = path.join(state, "history/runs.db");
    async function unchanged() {
      const before = snapshot(state);
      const found = await check(state);
      expect(snapshot(state)).toEqual(before);
      return found;
    }
    await tfwalk(["trace", LOG, "--state", state]);
    await tfwalk(["runs", "--state", state]);
    // Maintenance runs apart from the command that starts it.
    await expect.poll(() => readdirSync(path.dirname(file)), { timeout: 60_000 }).toEqual(["runs.db"]);
    expect(await unchanged()).toMatch(/^ok: .* can be written.*\nok: the history opens, and has 1 run$/);

    new Libsql(":memory:").exec(
      `attach '${file}' as s; update s.settings set value = '99' where name = 'version'; detach s`,
    );
    expect(await unchanged()).toMatch(/wrong: .*from a later tfwalk/);
    writeFileSync(file, "no database".repeat(1000));
    expect(await unchanged()).toMatch(/wrong: .*not a database -> tfwalk runs/);
  });

  it("is wrong where it cannot be made", async () => {
    const cwd = scratchDirectory();
    writeFiles(cwd, { file: "" });
    expect(await check(`${cwd}/file/state`)).toContain(`wrong: cannot write in ${cwd}/file: not a directory`);
  });

  it("is wrong where it, or a part of it, is a link to nothing", async () => {
    const state = scratchDirectory();
    symlinkSync(`${state}/unmounted`, `${state}/history`);
    for (const given of [state, `${state}/history/below`])
      expect(await check(given)).toContain(`wrong: cannot write in ${state}/history: no such file`);
  });

  it("is not enough where a run has no temporary directory, or cannot write its files", async () => {
    const cwd = scratchDirectory();
    const gone = `${cwd}/gone`;
    expect(await doctor("state", [], { cwd, env: { TMPDIR: gone } })).toContain(
      `the temporary directory, ${gone}, cannot hold the log: no such file or directory`,
    );
    expect(await doctor("state", ["--out", "gone/trace", "--keep-log", "gone/log"], { cwd })).toMatch(
      /wrong: cannot write gone\/trace: no such file.*--out.*\nwrong: cannot write gone\/log: .*--keep-log/,
    );
    expect(await doctor("state", ["--out", "trace", "--keep-log", "/dev/null"], { cwd })).not.toContain("wrong");
  });

  it.skipIf(process.getuid() === 0)("is wrong where a part of it may not be written", async () => {
    const state = scratchDirectory();
    mkdirSync(`${state}/traces`);
    chmodSync(`${state}/traces`, 0o500);
    expect(await check(state)).toContain(`wrong: cannot write in ${state}/traces: permission denied`);
  });

  it("tells of events and traces that wait", async () => {
    const state = scratchDirectory();
    const refusing = await startReceiver((response) => response.writeHead(503).end());
    await tfwalk(["trace", LOG, "--state", state, "--server", refusing.url], {
      env: { TFWALK_TOKEN: `tfwalk1_${SECRET}` },
    });
    writeFiles(state, { "traces/20270101T000000Z-abcdef.unsent.jsonl": "" });
    expect(await check(state)).toMatch(/note: \d+ kB of events wait.*\nnote: 1 trace did not reach the backend/);
    for (const name of readdirSync(`${state}/outbox`, { recursive: true })) utimesSync(`${state}/outbox/${name}`, 1, 1);
    expect(await check(state)).toMatch(/wrong: \d+ kB of events wait.* -> tfwalk tail --once/);
  });

  it("tells of what is left among the logs of macOS", () => {
    const home = scratchDirectory();
    const [former, proper] = [`${home}/former`, `${home}/proper`];
    const found = () => [...leftBehind({ former, proper, mayMove: true })].map((result) => result.found).join();
    mkdirSync(former);
    expect(found()).toContain("cleanup tools may delete");
    mkdirSync(proper);
    expect(found()).toContain("a second state directory");
    rmSync(former, { recursive: true });
    symlinkSync(proper, former);
    expect(found()).toBe("");
  });
});

describeWith(["openssl"], "the server", () => {
  it("says what each token allows, over TLS", async () => {
    const home = scratchDirectory();
    const { cert, key } = await makeCertificate(home);
    const create = async (name, may) =>
      (await tfwalk(["token", "create", name, "--projects", "payments/*", may], { cwd: home })).stdout;
    const [sends, reads] = [await create("ci", "--send"), await create("people", "--read")];
    const server = await startServe(["--tls-cert", cert, "--tls-key", key], { home });
    onTestFinished(() => server.kill().then(() => {}));
    const cwd = path.join(scratchDirectory(), "payments");
    mkdirSync(cwd);
    const check = (TFWALK_TOKEN, env = {}, where = cwd) =>
      doctor("server", [], {
        cwd: where,
        env: { TFWALK_SERVER: server.url, NODE_EXTRA_CA_CERTS: cert, TFWALK_TOKEN, ...env },
      });

    expect(await check(sends)).toMatch(
      /^ok: .* takes runs.*\nnote: the token ci may not read.*\nok: it covers .* payments$/,
    );
    expect(await check(reads)).toMatch(/^note: .*may only read.*\nok: the token people may read.*\nok: it covers/);
    expect(await check(sends, { TFWALK_PROJECT: "dns" })).toContain(
      "wrong: it covers only payments/*, and this directory's project is dns",
    );
    expect(await check(`tfwalk1_${SECRET}`)).toMatch(/^wrong: .*refused the token in TFWALK_TOKEN[^\n]*$/);
    expect(await check(undefined)).toMatch(/wrong: .*needs a token/);
    expect(await check(undefined, {}, home)).toMatch(/^note: .*TFWALK_TOKEN is not set.*\nok: this user may read/);
    expect(await check(sends, { NODE_EXTRA_CA_CERTS: undefined })).toMatch(
      /^wrong: cannot reach .*NODE_EXTRA_CA_CERTS\)$/,
    );
  });

  it("is wrong where there is none, and shows no secret that comes back", async () => {
    const check = (TFWALK_SERVER) => doctor("server", [], { env: { TFWALK_SERVER, TFWALK_TOKEN: SECRET } });
    const quoting = await startReceiver((response, { method, headers }) =>
      method === "POST"
        ? response.end(JSON.stringify({ version: 1, refused: [] }))
        : response.writeHead(403).end(JSON.stringify({ error: `not ${headers.authorization}` })),
    );
    expect(await check(quoting.url)).toContain("note: not Bearer ***");
    expect(await check((await startReceiver()).url)).toMatch(/^wrong: .*not as tfwalk serve does/);
    expect(await check(`http://${await nobody()}`)).toMatch(/^wrong: .*connection refused/);
    expect(await check(`http://user:${SECRET}@${await nobody()}`)).toMatch(/^wrong: TFWALK_SERVER: expected a URL/);
  });
});

describe("the backend", () => {
  const check = (env) => doctor("backend", [], { env });

  itWith(["jaeger"], "is right by each protocol, and wrong on another port of Jaeger's", async () => {
    const jaeger = await startJaeger();
    onTestFinished(jaeger.stop);
    const by = (protocol, url) => check({ OTEL_EXPORTER_OTLP_PROTOCOL: protocol, OTEL_EXPORTER_OTLP_ENDPOINT: url });
    expect(await check({ TFWALK_OTLP: jaeger.httpUrl })).toMatch(/^ok/);
    expect(await by("http/json", jaeger.httpUrl)).toMatch(/^ok/);
    expect(await by("grpc", jaeger.grpcUrl)).toMatch(/^ok/);
    expect(await by("grpc", jaeger.httpUrl)).toMatch(/^wrong: .*OTEL_EXPORTER_OTLP_PROTOCOL/);
    expect(await by("http/protobuf", jaeger.grpcUrl)).toMatch(/^wrong: .*OTEL_EXPORTER_OTLP_PROTOCOL/);
    expect(await by("http/protobuf", jaeger.queryUrl)).toMatch(/^wrong/);
  });

  it("tells of a refused key without showing it, and of variables that are wrong", async () => {
    const { url } = await startReceiver((response, { headers }) => response.writeHead(401).end(`bad ${headers.key}`));
    const env = { OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_EXPORTER_OTLP_HEADERS: `key=${SECRET}` };
    expect(await check(env)).toMatch(/^wrong: .*HTTP 401: bad \*\*\* -> .*OTEL_EXPORTER_OTLP_HEADERS/);
    expect(await check({ ...env, OTEL_SDK_DISABLED: "true" })).toMatch(/^note: .*turns it off/);
    expect(await check({ ...env, OTEL_EXPORTER_OTLP_PROTOCOL: "udp" })).toMatch(/^wrong: the OTLP protocol is "udp"/);
  });
});

it("posts to the webhook only when asked", async () => {
  const hook = await startReceiver((response, { url }) =>
    response.writeHead(url === `/${SECRET}` ? 200 : 404).end(url),
  );
  const check = (url, ...args) =>
    doctor("webhook", args, { env: { TFWALK_ALERT_WEBHOOK: url, TFWALK_ALERT_FORMAT: "slack" } });
  expect(await check(hook.url)).toMatch(/^note: .*none was made/);
  expect(await check(`${hook.url}/${SECRET}`)).toBe("ok: its host answers");
  expect(hook.requests).toMatchObject([{ method: "GET", url: "/" }]);
  expect(await check(`${hook.url}/${SECRET}`, "--post-test")).toMatch(/^ok: it took a test message/);
  expect(hook.requests.slice(1)).toMatchObject([{ method: "POST", json: { text: expect.stringContaining("test") } }]);
  expect(await check(`${hook.url}/${SECRET}/old`, "--post-test")).toMatch(/^wrong: .*HTTP 404/);
  expect(await check(`http://${await nobody()}/${SECRET}`)).toMatch(
    /^wrong: cannot reach its host: connection refused/,
  );
});

itWith(["kafka", "java", "openssl"], "logs in to Kafka, and creates no topic", { timeout: 300_000 }, async () => {
  const cwd = scratchDirectory();
  const server = await makeCertificate(cwd);
  const kafka = await startSecuredKafka({ server, client: server, username: "runner", password: SECRET });
  onTestFinished(() => kafka.stop());
  const login = {
    TFWALK_BROKERS: kafka.address("LOGIN"),
    TFWALK_KAFKA_CA: server.cert,
    TFWALK_KAFKA_SASL: "scram-sha-256",
    TFWALK_KAFKA_USERNAME: "runner",
    TFWALK_KAFKA_PASSWORD: SECRET,
  };
  const check = (env) => doctor("kafka", [], { env });
  for (const env of [login, { TFWALK_BROKERS: kafka.address("PLAIN") }])
    expect(await check(env)).toMatch(/^note: .*lists no tfwalk.logs/);
  writeFileSync(`${cwd}/run.log`, gunzipSync(readFileSync(LOG)));
  const shipped = await tfwalk(["tail", "--once", `${cwd}/run.log`, "--partitions", "2"], { env: login });
  expect(shipped.exitCode, shipped.stderr).toBe(0);
  expect(await check(login)).toMatch(/^ok: .*has tfwalk.logs, with 2 partitions/);
  expect(await check({ ...login, TFWALK_KAFKA_PASSWORD: `${SECRET}-2` })).toMatch(/^wrong: .*refused the login/);
  expect(await check({ TFWALK_BROKERS: kafka.address("TLS") })).toMatch(/^wrong: .*--kafka-tls/);
  expect(await check({ TFWALK_BROKERS: await nobody() })).toMatch(/^wrong: Cannot reach Kafka/);
});
