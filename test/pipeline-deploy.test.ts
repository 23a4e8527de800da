// No container is run. The files are checked, and their commands and variables are given to local processes, with
// only addresses and paths changed.
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { split } from "shlex";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { startJaeger } from "./support/jaeger.ts";
import { startLocalKafka } from "./support/kafka.ts";
import { startPodPrometheus } from "./support/monitoring.ts";
import { startProcess } from "./support/pipeline.ts";
import { freePort } from "./support/ports.ts";
import { startPostgres } from "./support/postgres.ts";
import { describeWith, itWith, program } from "./support/programs.ts";
import { startLocalRedis } from "./support/redis.ts";
import { listening } from "./support/serve.ts";
import { soon } from "./support/shared-servers.ts";
import { tinyLog } from "./support/tiny-log.ts";
import { isolatedEnv, repositoryRoot, scratchDirectory, tfwalk, tfwalkScript } from "./support/workspace.ts";

const inDeploy = (...names) => path.join(repositoryRoot, "deploy", ...names);
const manifestFiles = readdirSync(inDeploy("kubernetes"))
  .filter((name) => name !== "kustomization.yaml")
  .map((name) => inDeploy("kubernetes", name));
const manifests = manifestFiles.flatMap((file) =>
  parseAllDocuments(readFileSync(file, "utf8")).map((one) => one.toJS()),
);
const manifest = (name) => manifests.find(({ metadata }) => metadata.name === name);

async function composeIn(cwd, env, args) {
  const options = { cwd, env: isolatedEnv(cwd, env), extendEnv: false };
  return JSON.parse((await execa(program("compose"), [...args, "config", "--format", "json"], options)).stdout);
}
const composeConfig = (...args) => composeIn(repositoryRoot, { TFWALK_TOKEN: "of-this-test" }, args);

/** Replaces each key of `names` wherever it is in the strings of `value`. */
function localised(value, names) {
  const pattern = new RegExp(Object.keys(names).join("|"), "g");
  return JSON.parse(JSON.stringify(value).replace(pattern, (name) => names[name]));
}

describe("the files in deploy", () => {
  itWith(
    ["compose"],
    "compose has the pipeline by default, and the rest in a profile, with every port on loopback",
    async () => {
      const [basic, all] = await Promise.all([composeConfig(), composeConfig("--profile", "grafana")]);
      expect(Object.keys(basic.services)).toEqual(
        "exporter jaeger kafka parser postgres redis serve tailer".split(" "),
      );
      expect(Object.keys(all.services)).toEqual(
        expect.arrayContaining(["tempo", "grafana", "prometheus", "alertmanager"]),
      );
      const services = Object.values(all.services);
      expect(new Set(services.flatMap(({ ports = [] }) => ports.map(({ host_ip }) => host_ip)))).toEqual(
        new Set(["127.0.0.1"]),
      );
      expect(all.services.kafka.ports).toBeUndefined();
      const mounted = services.flatMap(({ volumes = [] }) => volumes).filter(({ type }) => type === "bind");
      await execa(
        "ls",
        mounted.map(({ source }) => source),
      );
    },
  );

  itWith(["compose"], "compose has no credential of its own, and one command makes them", async () => {
    const cwd = scratchDirectory();
    for (const file of ["docker-compose.yml", "deploy/compose-secrets", "deploy/logs/.gitignore"])
      cpSync(path.join(repositoryRoot, file), path.join(cwd, file));
    await expect(composeIn(cwd, {}, [])).rejects.toThrow("sh deploy/compose-secrets");
    writeFileSync(path.join(cwd, ".env"), "TFWALK_ALERT_FORMAT=slack", { mode: 0o644 });
    const makeSecrets = async () => (await execa("sh", ["deploy/compose-secrets"], { cwd })).stdout;
    const printed = await makeSecrets();
    expect([await makeSecrets(), statSync(path.join(cwd, ".env")).mode & 0o777]).toEqual([printed, 0o600]);

    expect(statSync(path.join(cwd, "deploy/logs")).mode & 0o007).toBe(0);

    const { serve, postgres, grafana, tailer } = (await composeIn(cwd, {}, ["--profile", "grafana"])).services;
    const { TFWALK_TOKEN: token, PGPASSWORD: password, TFWALK_ALERT_FORMAT: kept } = serve.environment;
    expect(`${token} ${password} ${kept}`).toMatch(/^(\w{48}) (?!\1)\w{48} slack$/);
    expect(tailer.group_add).toEqual([String(process.getgid())]);
    expect(printed).toContain(`#token=${token}\n`);
    expect(postgres.environment).toEqual({ POSTGRES_USER: "tfwalk", POSTGRES_PASSWORD: password });
    expect(grafana.environment).toEqual({ GF_SECURITY_ADMIN_PASSWORD: password });
  });

  itWith(["compose"], "each service that is scraped or probed asks for its metrics beyond loopback", async () => {
    const { services } = await composeConfig("--profile", "grafana");
    const hosts = Object.values(services)
      .filter(({ build }) => build)
      .map(({ environment }) => environment.TFWALK_METRICS_HOST);
    expect(hosts).toEqual(Array(5).fill("0.0.0.0"));
    for (const name of ["tfwalk-parser", "tfwalk-exporter", "tfwalk-serve"]) {
      expect(manifest(name).spec.template.spec.containers[0].args.join(" ")).toContain("--metrics-host 0.0.0.0");
    }
  });

  itWith(["kubernetes-validate"], "the manifests fit Kubernetes's schemas, with no unknown field", async () => {
    const { stdout } = await execa(program("kubernetes-validate"), ["--strict", ...manifestFiles]);
    expect(stdout.match(/ passed /g)).toHaveLength(manifests.length);
  });

  itWith(["actionlint"], "the CI recipes are valid workflows", async () => {
    const recipes = ["actions", "baseline-cache", "baseline-server"].map((name) => inDeploy(`ci/github-${name}.yml`));
    const { all } = await execa(program("actionlint"), recipes, {
      all: true,
      reject: false,
    });
    expect(all).toBe("");
  });
});

describeWith(["compose", "kafka", "java", "redis", "jaeger", "postgres"], "the commands in deploy", () => {
  let [services, addresses, jaeger, kafka, stopRedis, postgres] = [];

  beforeAll(async () => {
    ({ services } = await composeConfig("--profile", "grafana"));
    jaeger = await startJaeger();
    const [host, net, controller, redis] = await Promise.all(
      [1, 2, 3, 4].map(async () => `127.0.0.1:${await freePort()}`),
    );
    postgres = await startPostgres();
    const [forCompose, forCluster] = [await postgres.createDatabase(), await postgres.createDatabase()];
    const backend = new URL(jaeger.httpUrl).host;
    addresses = {
      ...{ "127.0.0.1:9092": host, "kafka:9092": host, "kafka:19092": net, "localhost:9093": controller },
      ...{ "//:9092": `//${host}`, "//:19092": `//${net}`, "//:9093": `//${controller}` },
      ...{ "redis:6379": redis, "jaeger:4318": backend, "tempo:4318": backend },
      "postgres://tfwalk@postgres:5432/tfwalk": forCompose,
      "postgres://tfwalk@tfwalk-postgres:5432/tfwalk": forCluster,
      ...{ "0.0.0.0": "127.0.0.1", '"4680"': '"0"' },
    };
    // This is how Kafka's image turns variables into properties.
    const properties = Object.entries(localised(services.kafka.environment, addresses)).map(([name, value]) => [
      name.replace("KAFKA_", "").toLowerCase().replaceAll("_", "."),
      value,
    ]);
    stopRedis = await startLocalRedis([...services.redis.command.slice(1), "--port", redis.split(":")[1]]);
    kafka = await startLocalKafka(Object.fromEntries(properties));
  });
  afterAll(() => Promise.all([jaeger?.stop(), kafka?.stop(), stopRedis?.(), postgres?.stop()]));

  /** Starts a tfwalk container's command here. Its metrics port and its mounts are this test's own. */
  async function container(args, env, paths = {}) {
    const port = String(await freePort());
    const names = { ...addresses, ...paths, '"9464"': `"${port}"` };
    const here = localised(env, names);
    const service = startProcess(localised(args, names), { home: scratchDirectory(), env: here, port });
    onTestFinished(() => service.kill().then(() => {}));
    return args[0] === "serve" ? listening(service, env.TFWALK_TOKEN) : service;
  }
  /** Runs the `tfwalk token create` that the guide has after these words, with the variables of serve's container. */
  async function tokenByGuide(before, env) {
    const guide = readFileSync(path.join(repositoryRoot, "docs/guides/pipeline.md"), "utf8");
    const [, line] = new RegExp(`${before} tfwalk (token create .*)\\)`).exec(guide);
    return (await tfwalk(split(line), { cwd: scratchDirectory(), env: localised(env, addresses) })).stdout.trim();
  }
  const mounts = (...paths) => Object.fromEntries(paths.map((name) => [name, scratchDirectory()]));

  async function resultsInJaeger(pipelineName) {
    const tags = JSON.stringify({ "terraform.span.type": "run", "cicd.pipeline.name": pipelineName });
    const query = new URLSearchParams({ service: "terraform", tags, start: "1", end: `${Date.now() + 60_000}000` });
    const { data } = await (await fetch(`${jaeger.queryUrl}/api/traces?${query}`)).json();
    return (data ?? [])
      .flatMap(({ spans }) => spans)
      .flatMap(({ operationName, tags }) =>
        tags.flatMap(({ key, value }) => (key === "terraform.result" ? `${operationName}: ${value}` : [])),
      );
  }

  it("compose's services carry a log to Jaeger and into history, and pass their health checks", async () => {
    const paths = mounts("/logs", "/var/lib/tfwalk");
    const names = ["serve", "tailer", "parser", "exporter", "exporter-tempo"];
    const started = await Promise.all(
      names.map((name) => container(services[name].command, services[name].environment, paths)),
    );
    const log = tinyLog(Date.now() - 5000);
    writeFileSync(path.join(paths["/logs"], "tf.log"), log.whole("a") + log.start());
    await soon(() => resultsInJaeger(undefined)).toEqual(["terraform apply: success"]);
    for (const [index, service] of started.entries()) {
      await service.ready();
      const [, command, ...args] = localised(services[names[index]].healthcheck.test, { 9464: service.port });
      await execa(command, args);
    }
    await soon(async () => (await started[0].json("/api/runs")).runs).toMatchObject([{ result: "success" }]);
    for (const exporter of started.slice(3)) await soon(() => exporter.metric("tfwalk_spans_total")).toBe(3);

    const cwd = scratchDirectory();
    writeFileSync(path.join(cwd, "sent.log"), tinyLog(Date.now() - 9000).whole("b"));
    const env = { TFWALK_TOKEN: await tokenByGuide("exec -T serve", services.serve.environment) };
    await tfwalk(["trace", "sent.log", "--project", "sent", "--server", started[0].url], { cwd, env });
    await soon(async () => (await started[0].json("/api/runs?project=sent")).runs).toHaveLength(1);
    await Promise.all(started.map((service) => service.stop()));
  });

  itWith(["prometheus"], "the Deployments' pods get the job names that the rules look for", async () => {
    const pods = [];
    for (const name of ["tfwalk-parser", "tfwalk-exporter", "tfwalk-serve"]) {
      const { template } = manifest(name).spec;
      const service = await (await container(template.spec.containers[0].args, manifest("tfwalk").data)).ready();
      pods.push({ name, template, service, address: `127.0.0.1:${service.port}` });
    }
    const prometheus = await startPodPrometheus(pods);
    const jobsOf = async (query) => (await prometheus.query(query)).map(({ labels }) => labels.job).sort();
    await soon(() => jobsOf("up == 1")).toEqual(["exporter", "parser", "serve"]);
    const rules = parse(readFileSync(inDeploy("prometheus/rules/pipeline.yml"), "utf8")).groups[0].rules;
    const { expr } = rules.find(({ alert }) => alert === "TfwalkServiceAbsent");
    expect(await jobsOf(expr)).toEqual([]);
    // As for a Prometheus that has other names for them.
    expect(await jobsOf(expr.replaceAll("up{job=", "up{other="))).toEqual([]);

    const { selector, jobLabel } = parse(readFileSync(inDeploy("prometheus/pod-monitor.yaml"), "utf8")).spec;
    for (const { name, template } of pods) {
      expect(template.metadata.labels).toMatchObject({ ...selector.matchLabels, [jobLabel]: name.split("-")[1] });
    }
    await Promise.all(pods.map(({ service }) => service.stop()));
  });

  itWith(["terraform"], "the Deployments carry the runs of the Job's sidecar, and of the CI recipe", async () => {
    const variablesOf = ({ env = [], envFrom = [] }) => ({
      ...Object.assign({}, ...envFrom.map(({ configMapRef }) => configMapRef && manifest(configMapRef.name).data)),
      ...Object.fromEntries(env.map(({ name, value }) => [name, value])),
    });
    for (const name of ["tfwalk-parser", "tfwalk-exporter"]) {
      const [spec] = manifest(name).spec.template.spec.containers;
      const service = await (await container(spec.args, variablesOf(spec))).ready();
      for (const probe of [spec.livenessProbe, spec.readinessProbe])
        expect(await service.status(probe.httpGet.path)).toBe(200);
    }
    const [serve] = manifest("tfwalk-serve").spec.template.spec.containers;
    const token = await tokenByGuide("deploy/tfwalk-serve --", variablesOf(serve));

    const bin = scratchDirectory();
    symlinkSync(program("terraform"), path.join(bin, "terraform"));
    writeFileSync(path.join(bin, "tfwalk"), `#!/bin/sh\nexec ${process.execPath} ${tfwalkScript} "$@"\n`, {
      mode: 0o755,
    });
    const inShell = (command, cwd, env) =>
      execa(command[0], command.slice(1), {
        cwd,
        env: isolatedEnv(cwd, { ...env, PATH: `${bin}:${process.env.PATH}` }),
        extendEnv: false,
      });

    const pod = manifest("terraform-apply").spec.template.spec;
    const [[sidecar], [main]] = [pod.initContainers, pod.containers];
    const paths = mounts(
      ...[sidecar, main].flatMap(({ volumeMounts }) => volumeMounts.map(({ mountPath }) => mountPath)),
    );
    const configuration = manifest("terraform-example").data["main.tf"];
    writeFileSync(path.join(paths["/configuration"], "main.tf"), configuration);
    const { claimName } = pod.volumes.find(({ name }) => name === "state").persistentVolumeClaim;
    expect(manifest(claimName).kind).toBe("PersistentVolumeClaim");
    // The server is away for as long as the first Job lasts.
    const port = await freePort();
    const sending = localised(
      { ...variablesOf(sidecar), TFWALK_TOKEN: token },
      { "tfwalk-serve:4680": `127.0.0.1:${port}` },
    );
    const tailer = await container(localised(sidecar.args, { "60s": "1s" }), sending, paths);
    await soon(tailer.stderr).toContain("Following");
    await inShell(
      localised([...main.command, ...main.args], paths),
      paths[main.workingDir],
      localised(variablesOf(main), paths),
    );
    expect((await tailer.stop()).exitCode).toBe(0);
    rmSync(path.join(paths["/var/log/terraform"], "terraform.log"));
    const server = await container([...serve.args, "--port", String(port)], {
      ...variablesOf(serve),
      TFWALK_TOKEN: "of-the-secret",
    });
    await container(sidecar.args, sending, paths);
    await soon(() => resultsInJaeger("terraform-apply")).toContain("terraform apply: success");

    const job = parse(readFileSync(inDeploy("ci/github-actions.yml"), "utf8")).jobs.apply;
    const checkout = path.join(scratchDirectory(), "example");
    mkdirSync(checkout);
    writeFileSync(path.join(checkout, "main.tf"), configuration);
    const given = { TFWALK_SERVER: server.url, TFWALK_TOKEN: token };
    const variables = Object.keys(job.env).map((name) => [name, given[name] ?? ""]);
    const env = { ...Object.fromEntries(variables), GITHUB_ACTIONS: "true", GITHUB_WORKFLOW: "recipe" };
    for (const { run: script } of job.steps) if (script) await inShell(["sh", "-ec", script], checkout, env);
    await soon(() => resultsInJaeger("recipe")).toContain("terraform apply: success");
    const stored = () => server.json("/api/runs?command=apply&where=cicd.pipeline.name=terraform-apply");
    await soon(async () => (await stored()).runs).toHaveLength(1);
  });
});
