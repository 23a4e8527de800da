// Builds both Dockerfiles with buildah, as root. No registry is asked: each base is a stand-in, made from Debian's packages.
import { chmodSync, mkdtempSync, readFileSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { parse } from "yaml";
import { freePort } from "./support/ports.ts";
import { describeWith, program } from "./support/programs.ts";
import { removeDirectory } from "./support/server-process.ts";
import { soon } from "./support/shared-servers.ts";
import { repositoryRoot, scratchDirectory, writeFiles } from "./support/workspace.ts";
import { QUICK_APPLY, readIn } from "./support/wrapping.ts";

const BUILDING_MS = 900_000;
const basesOf = (file) => [...readIn(repositoryRoot, file).matchAll(/^FROM (\S+)/gm)].map(([, name]) => name);

describeWith(["buildah", "debootstrap", "terraform"], "the images", () => {
  let [home, tfwalk] = [];
  const buildah = (args, options = {}) =>
    execa(program("buildah"), [`--root=${home}/storage`, `--runroot=${home}/run`, "--storage-driver=vfs", ...args], {
      env: { BUILDAH_ISOLATION: "chroot" },
      ...options,
    });
  const build = (tag, args, options?) => buildah(["build", "--pull=never", "--tag", tag, ...args], options);
  function buildText(tag, context, text) {
    writeFiles(home, { Dockerfile: text });
    return build(tag, [`--file=${home}/Dockerfile`, context]);
  }
  const buildOurs = (tag, file) =>
    build(tag, ["--file", file, "--ignorefile", `${file}.dockerignore`, "."], { cwd: repositoryRoot });

  /** `start` gives its arguments to the image's entry point, and `exec` passes that by. Both run as the image's user. */
  async function containerOf(image) {
    const { stdout: name } = await buildah(["from", "--pull=never", image]);
    const { config } = JSON.parse((await buildah(["inspect", name])).stdout).OCIv1;
    const exec = (command, flags = [], options = {}) =>
      buildah(["run", "--env=CHECKPOINT_DISABLE=1", ...flags, name, "--", ...command], options);
    return { config, exec, start: (args, ...rest) => exec([...config.Entrypoint, ...args], ...rest) };
  }

  function withTerraform() {
    const work = scratchDirectory();
    writeFiles(work, { "main.tf": QUICK_APPLY });
    chmodSync(work, 0o777);
    const terraform = realpathSync(program("terraform"));
    return [`--volume=${terraform}:/usr/bin/terraform:ro`, `--volume=${work}:/work`, "--workingdir=/work"];
  }

  beforeAll(async () => {
    home = mkdtempSync(path.join(tmpdir(), "tfwalk-test-"));
    const [node, debian] = basesOf("deploy/Dockerfile");
    await execa(program("debootstrap"), ["--variant=minbase", "bookworm", `${home}/debian`]);
    await buildText(debian, `${home}/debian`, "FROM scratch\nCOPY . /");

    // This machine's Node and npm, with its way to npm's registry.
    const npm = path.join(realpathSync(path.join(path.dirname(process.execPath), "npm")), "../..");
    const authorities = process.env.NODE_EXTRA_CA_CERTS;
    writeFiles(`${home}/node`, { "ca.pem": authorities ? readFileSync(authorities) : "" });
    await execa("cp", ["-R", process.execPath, npm, `${home}/node`]);
    const { stdout: registry } = await execa("npm", ["config", "get", "registry"]);
    await buildText(
      node,
      `${home}/node`,
      `FROM ${debian}
      COPY . /usr/local/lib/
      RUN ln -s ../lib/node /usr/local/bin/node && ln -s ../lib/npm/bin/npm-cli.js /usr/local/bin/npm
      ENV NODE_EXTRA_CA_CERTS=/usr/local/lib/ca.pem npm_config_registry=${registry}`,
    );
    await buildOurs("tfwalk", "deploy/Dockerfile");
    tfwalk = await containerOf("tfwalk");
  }, BUILDING_MS);
  afterAll(() => removeDirectory(home));

  it("has no Node, and traces Terraform as a user who is not root", async () => {
    const { stdout } = await tfwalk.exec(["sh", "-c", "id -u; command -v node; ls /usr/share/doc/tfwalk"]);
    expect([tfwalk.config.User, stdout]).toEqual(["1000:1000", "1000\nLICENSE\nTHIRD_PARTY_NOTICES.txt"]);
    await tfwalk.start(["run", "--", "terraform", "apply", "-auto-approve"], withTerraform());
    expect((await tfwalk.start(["report"])).stdout).toContain("terraform apply succeeded");
  });

  it("serves with only its volume to write to, and passes Compose's health check only then", async () => {
    const [port, metrics] = [await freePort(), await freePort()];
    const empty = scratchDirectory();
    chmodSync(empty, 0o755);
    const readOnly = ["/tmp", "/var/tmp", "/home/tfwalk"].map((place) => `--volume=${empty}:${place}:ro`);
    const flags = [...readOnly, "--env=TFWALK_STATE=/var/lib/tfwalk"];
    const [, ...check] = parse(readIn(repositoryRoot, "docker-compose.yml"))["x-tfwalk"].healthcheck.test;
    const isHealthy = async (asked) => {
      const command = check.map((word) => word.replace("9464", metrics).replace("/readyz", asked));
      return !(await tfwalk.exec(command, flags, { reject: false })).failed;
    };

    const token = await tfwalk.start(["token", "create", "ci", "--projects", "*", "--send", "--read"], flags);
    const args = ["serve", "--port", `${port}`, "--metrics-port", `${metrics}`];
    const serve = tfwalk.start(args, flags, { reject: false, all: true, detached: true });
    onTestFinished(async () => {
      process.kill(-serve.pid, "SIGTERM");
      await serve;
    });
    let said = "";
    serve.all.on("data", (text) => (said += text));
    await soon(() => said).toContain(`:${port}`);
    await soon(() => isHealthy("/readyz")).toBe(true);
    expect(await isHealthy("/none")).toBe(false);

    const team = [`--env=TFWALK_SERVER=http://127.0.0.1:${port}`, `--env=TFWALK_TOKEN=${token.stdout}`];
    await tfwalk.start(["run", "--project", "sent", "--", "terraform", "plan"], [...team, ...withTerraform()]);
    await soon(async () => (await tfwalk.start(["runs"], team)).stdout).toContain("sent");
    expect((await tfwalk.start(["report", "latest"], team)).stdout).toContain("terraform plan succeeded");
    expect(await (await fetch(`http://127.0.0.1:${port}/`)).text()).toContain("<script");
  });

  it("gives another image tfwalk with the one line of the manual", { timeout: BUILDING_MS }, async () => {
    const [copy] = /^COPY --from=.*$/m.exec(readIn(repositoryRoot, "docs/guides/install.md"));
    await buildText("own", scratchDirectory(), `FROM ${basesOf("deploy/Dockerfile")[1]}\n${copy}`);
    const { stderr } = await (await containerOf("own")).exec(["tfwalk", "run", "terraform", "plan"], withTerraform());
    expect(stderr).toContain("terraform plan");
  });

  it("starts Atlantis's entry point with the shims on PATH", { timeout: BUILDING_MS }, async () => {
    const [file, context] = ["deploy/atlantis/Dockerfile", scratchDirectory()];
    writeFiles(context, { "docker-entrypoint.sh": '#!/bin/sh\nexec "$@"\n' });
    await buildText(
      basesOf(file)[1],
      context,
      `FROM ${basesOf("deploy/Dockerfile")[1]}
      COPY --chmod=755 . /usr/local/bin/
      RUN useradd --create-home atlantis
      USER atlantis`,
    );
    await buildOurs("atlantis-tfwalk", file);
    const stage = 'export TFWALK_OUT=plan.trace; id -un; terraform plan; tfwalk-findings; cat "$ATLANTIS_REPO_CONFIG"';
    const { stdout } = await (await containerOf("atlantis-tfwalk")).start(["sh", "-ec", stage], withTerraform());
    expect(stdout).toMatch(/^atlantis\n.*# tfwalk: terraform plan succeeded.*workflow: tfwalk/s);
  });
});
