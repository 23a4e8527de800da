import { once } from "node:events";
import { copyFileSync, readFileSync } from "node:fs";
import { request } from "node:https";
import path from "node:path";
import { connect } from "node:tls";
import { RECORDS_ROUTE, RECORDS_TYPE } from "@tfwalk/stream/http-protocol";
import { execa } from "execa";
import { expect, it, onTestFinished } from "vitest";
import { describeWith, program } from "./support/programs.ts";
import { sentRun, tokenIn } from "./support/records.ts";
import { startServe } from "./support/serve.ts";
import { makeCertificate } from "./support/server-process.ts";
import { soon } from "./support/shared-servers.ts";
import { scratchDirectory, tfwalk } from "./support/workspace.ts";

describeWith(["openssl"], "serve with a certificate", () => {
  it("is asked by the name in it, and takes a renewed one once its key has come too, with no request cut off", async () => {
    const home = scratchDirectory();
    const [old, renewed] = await Promise.all(
      ["old", "new"].map((name) => makeCertificate(home, name, "DNS:localhost")),
    );
    const ca = [old, renewed].map(({ cert }) => readFileSync(cert));
    const env = { TFWALK_STATE: path.join(home, "state") };
    const token = await tokenIn({ state: env.TFWALK_STATE });
    const server = await startServe(["--tls-cert", old.cert, "--tls-key", old.key], { home, env });
    onTestFinished(() => server.kill().then(() => {}));
    const { origin, port } = new URL(server.link);
    expect([server.url, origin]).toEqual([`https://127.0.0.1:${port}`, `https://localhost:${port}`]);
    const runs = (trust) => tfwalk(["runs", "--json", "--server", origin], { cwd: home, env: { ...env, ...trust } });
    expect(await runs({ NODE_EXTRA_CA_CERTS: old.cert })).toMatchObject({ exitCode: 0, stderr: "" });
    expect((await runs({})).stderr).toContain("cannot reach");

    async function connected() {
      const socket = connect({ host: "127.0.0.1", port: Number(port), servername: "localhost", ca });
      await once(socket, "secureConnect");
      return socket;
    }
    async function nameShown() {
      const socket = await connected();
      const name = socket.getPeerCertificate().subject.CN;
      socket.destroy();
      return name;
    }
    copyFileSync(renewed.cert, old.cert);
    await soon(server.stderr).toContain("The certificate in use stays");
    expect(await nameShown()).toBe("old");
    const underWay = await connected();
    const body = Buffer.from(sentRun("renewal", "shop").lines.join("\n"));
    const sending = request(origin + RECORDS_ROUTE, {
      method: "POST",
      headers: { authorization: `Bearer ${token}`, "content-type": RECORDS_TYPE, expect: "100-continue" },
      createConnection: () => underWay,
    });
    await once(sending, "continue");
    sending.write(body.subarray(0, 10));
    copyFileSync(renewed.key, old.key);
    await soon(nameShown).toBe("new");
    const [answer] = await once(sending.end(body.subarray(10)), "response");
    expect(answer.statusCode).toBe(200);
  });

  it("says what is wrong with the files", async () => {
    const cwd = scratchDirectory();
    const [one, other] = await Promise.all(["one", "other"].map((name) => makeCertificate(cwd, name)));
    const locked = path.join(cwd, "locked.key");
    await execa(program("openssl"), ["pkey", "-in", one.key, "-aes128", "-passout", "pass:word", "-out", locked]);
    for (const [cert, key, problem] of [
      [one.cert, "", "--tls-cert and --tls-key go together"],
      [one.cert, "missing.key", "Cannot read --tls-key"],
      [one.key, one.cert, "--tls-cert must hold a certificate"],
      [one.cert, locked, "--tls-key must have no passphrase"],
      [one.cert, other.key, "is not the key of the first certificate"],
    ]) {
      const env = { TFWALK_TLS_CERT: cert, TFWALK_TLS_KEY: key };
      const { exitCode, stderr } = await tfwalk(["serve", "--port", "0"], { cwd, env });
      expect([exitCode > 0, stderr]).toEqual([true, expect.stringContaining(problem)]);
    }
  });
});
