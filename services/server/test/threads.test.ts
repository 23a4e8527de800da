import { setImmediate as settled } from "node:timers/promises";
import { describe, expect, it, vi } from "vitest";
import { SharedWork } from "../src/threads/shared-work.ts";
import { Turns } from "../src/threads/turns.ts";

const staying = () => new AbortController().signal;

describe("turns at the workers", () => {
  function workers(count) {
    const turns = new Turns(count);
    const working = new Map();
    const ask = (id, signal = staying()) => turns.take(id[0], signal, () => new Promise((end) => working.set(id, end)));
    async function end(id) {
      await settled();
      working.get(id)();
      working.delete(id);
    }
    return { turns, ask, end, atWork: () => settled().then(() => [...working.keys()]) };
  }

  it("keeps a worker from one caller, and gives a free one to the caller with the fewest", async () => {
    const { ask, end, atWork } = workers(4);
    for (const id of ["a1", "a2", "a3", "a4", "a5"]) ask(id);
    expect(await atWork()).toEqual(["a1", "a2", "a3"]);
    for (const id of ["b1", "b2", "c1"]) ask(id);
    expect(await atWork()).toEqual(["a1", "a2", "a3", "b1"]);
    await end("a1");
    expect(await atWork()).toEqual(["a2", "a3", "b1", "c1"]);
  });

  it("goes round when there are more callers than workers", async () => {
    const { ask, end, atWork } = workers(2);
    for (const id of ["a1", "b1", "a2", "b2", "c1"]) ask(id);
    await end("a1");
    await end("b1");
    await end((await atWork())[0]);
    expect(await atWork()).toContain("c1");
  });

  it("drops what was given up while it waited", async () => {
    const { turns, ask, end, atWork } = workers(2);
    const leaving = new AbortController();
    const [, dropped] = [ask("a1"), ask("a2", leaving.signal), ask("a3")];
    leaving.abort(new Error("left"));
    await expect(dropped).rejects.toThrow("left");
    expect(turns.waitingOf("a")).toBe(1);
    await end("a1");
    expect(await atWork()).toEqual(["a3"]);
  });
});

it("gives shared work up when its last caller has left, and begins it anew for the next", () => {
  const shared = new SharedWork();
  const start = vi.fn(() => new Promise(() => {}));
  const callers = [new AbortController(), new AbortController()];
  for (const { signal } of callers) shared.join("run", signal, start);
  const [[unwanted], ...more] = start.mock.calls;
  expect(more).toEqual([]);
  callers[0].abort();
  expect(unwanted.aborted).toBe(false);
  callers[1].abort();
  expect(unwanted.aborted).toBe(true);
  shared.join("run", staying(), start);
  expect(start).toHaveBeenCalledTimes(2);
});
