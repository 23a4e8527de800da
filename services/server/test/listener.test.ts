import { once } from "node:events";
import { copyFileSync, readFileSync } from "node:fs";
import { connect } from "node:tls";
import { expect, it, onTestFinished, vi } from "vitest";
import { describeWith } from "../../../test/support/programs.ts";
import { makeCertificate } from "../../../test/support/server-process.ts";
import { scratchDirectory } from "../../../test/support/workspace.ts";
import { listen } from "../src/http/listener.ts";

describeWith(["openssl"], "a renewal of the certificate", () => {
  it("keeps a caller that has connected and is yet to be accepted", async () => {
    const home = scratchDirectory();
    const [old, renewed] = await Promise.all(["old", "new"].map((name) => makeCertificate(home, name)));
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    onTestFinished(() => void vi.useRealTimers());
    const options = { host: "127.0.0.1", port: 0, tlsCert: old.cert, tlsKey: old.key };
    const { url, drain } = await listen(() => {}, options, { info() {}, warn() {} });
    onTestFinished(drain);
    copyFileSync(renewed.cert, old.cert);
    copyFileSync(renewed.key, old.key);

    const socket = connect({ host: options.host, port: Number(new URL(url).port), ca: readFileSync(renewed.cert) });
    onTestFinished(() => void socket.destroy());
    // It connects in the next tick, and nothing is accepted before the event loop turns.
    process.nextTick(() => vi.advanceTimersToNextTimer());
    await once(socket, "secureConnect");
    expect(socket.getPeerCertificate().subject.CN).toBe("new");
  });
});
