import { describeWait } from "@tfwalk/model";
import { expect, it } from "vitest";
import { startSampled } from "../src/walks/machine/state.ts";
import { waitOf } from "../src/walks/machine/waits.ts";
import { getsReplies } from "../src/walks/provider/replies.ts";

/** Provisioners and scripts by the milliseconds at which they began. */
function waitsOf(provisionersMs, scriptsMs, connections = []) {
  const children = Object.entries(scriptsMs).map(([name, ms]) => ({ id: name, name, startUs: ms * 1000 }));
  const startsUs = provisionersMs.map((ms) => ms * 1000);
  return startsUs.map((startUs, at) => {
    const waiter = { runsCommand: true, startUs, rivalsUs: startsUs.toSpliced(at, 1) };
    const wait = waitOf({ sampled: { ...startSampled(), children, connections } }, waiter, 60e6);
    return wait && describeWait(wait).replace("waiting for ", "");
  });
}

it.each([
  ["began together", [0, 1], { a: 10, b: 12 }, ["a or b", "a or b"]],
  ["began together, and one was slow to launch", [0, 1], { a: 10, b: 900 }, ["a or b", "a or b"]],
  ["began one after the other", [0, 100], { a: 10, b: 110 }, ["a", "b"]],
  ["began as a pair and one more", [0, 1, 200], { a: 10, b: 12, c: 210 }, ["a or b", "a or b", "c"]],
  ["include one whose command cannot be read", [0, 5000], { b: 5010 }, [undefined, "b"]],
  ["show only one command so far", [0, 1], { a: 10 }, ["probably a", "probably a"]],
])("says what provisioners wait for that %s", (_, provisioners, scripts, expected) => {
  expect(waitsOf(provisioners, scripts)).toEqual(expected);
});

it("gives a connection to the script that holds it, and Terraform's own to none", () => {
  const stuck = { state: "connecting", address: "10.0.0.7", port: 443, sinceUs: 0 };
  expect(waitsOf([0, 1000], { a: 10, b: 1010 }, [stuck, { ...stuck, port: 22, child: "b" }])).toEqual([
    "a",
    "b (cannot connect to 10.0.0.7:22)",
  ]);
});

it.each([
  ["has had no reply", { askedUs: 50e6 }, "connecting"],
  ["had answers, and now has none", { answeredUs: 40e6, askedUs: 50e6 }, "connecting"],
  ["has a client that logs no answers", { answeredUs: 50e6 }, "connecting"],
  ["is answered", { answeredUs: 51e6 }, undefined],
  ["is refused", { refused: { lastUs: 51e6 } }, undefined],
  ["is answered, and has just asked again", { answeredUs: 51e6, askedUs: 59.9e6 }, undefined],
])("says whether a connection that several could own is that of work which %s", (_, replies, expected) => {
  const connections = [{ provider: "aws", state: "connecting", address: "10.0.0.7", port: 443, sinceUs: 0 }];
  const waiter = {
    provider: "aws",
    startUs: 0,
    rivalsUs: [0],
    getsReplies: getsReplies({ startUs: 50e6, replies }, 60e6),
  };
  expect(waitOf({ sampled: { ...startSampled(), connections } }, waiter, 60e6)?.on).toBe(expected);
});
