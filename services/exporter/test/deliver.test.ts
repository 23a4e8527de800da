import { Dependency } from "@tfwalk/service";
import { describe, expect, it, vi } from "vitest";
import { deliver } from "../src/deliver.ts";

const batchOf = (runId, count) => ({
  runId,
  resource: {},
  spans: Array.from({ length: count }, (_, index) => ({ name: `${runId}${index}` })),
});
const namesOf = (batches) => batches.flatMap(({ spans }) => spans.map(({ name }) => name));
const ACCEPTED = { status: "accepted", rejected: 0 };

function backendThat(answer) {
  const accepted = [];
  const log = { info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  const send = async (batches) => {
    const outcome = await answer(namesOf(batches));
    if (outcome.status === "accepted") accepted.push(...namesOf(batches));
    return outcome;
  };
  return { sender: { send }, label: "http://backend", health: new Dependency("backend", log), accepted, log };
}
const running = new AbortController().signal;

describe("deliver", () => {
  it("splits a request until the backend takes it, and keeps the order", async () => {
    const backend = backendThat((names) =>
      names.length > 70 ? { status: "too_large", reason: "HTTP 413" } : ACCEPTED,
    );
    const batches = [batchOf("a", 700), batchOf("b", 300)];
    expect(await deliver(backend, batches, running)).toEqual([]);
    expect(backend.accepted).toEqual(namesOf(batches));
  });

  it.each(["refused", "too_large"])("gives up only the span that is %s by itself", async (status) => {
    const backend = backendThat((names) => (names.includes("b7") ? { status, reason: "no" } : ACCEPTED));
    const refusals = await deliver(backend, [batchOf("a", 40), batchOf("b", 40)], running);
    expect(refusals).toEqual([
      { reason: status, detail: "no", count: 1, batches: [{ runId: "b", resource: {}, spans: [{ name: "b7" }] }] },
    ]);
    expect(backend.accepted).toHaveLength(79);
  });

  it("does not send again a request that was taken in part", async () => {
    const backend = backendThat(() => ({ status: "accepted", rejected: 2, reason: "too old" }));
    expect(await deliver(backend, [batchOf("a", 5)], running)).toMatchObject([{ reason: "partly_rejected", count: 2 }]);
    expect(backend.accepted).toHaveLength(5);
  });

  it("waits out an outage, and logs its beginning and end once", async () => {
    let tries = 0;
    const backend = backendThat(() => (++tries < 4 ? { status: "retry", reason: "HTTP 401" } : ACCEPTED));
    expect(await deliver(backend, [batchOf("a", 1)], running)).toEqual([]);
    expect(backend.log.error.mock.calls).toEqual([[expect.stringContaining("HTTP 401")]]);
    expect(backend.log.info).toHaveBeenCalledOnce();
  });

  it("lets go of a request that is never answered when it is told to stop", async () => {
    const stop = new AbortController();
    const backend = backendThat(() => new Promise(() => setImmediate(() => stop.abort(new Error("rebalance")))));
    await expect(deliver(backend, [batchOf("a", 1)], stop.signal)).rejects.toThrow("rebalance");
  });
});
