import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { runsOf, spansOf } from "./support/spans.ts";
import { repositoryRoot, scratchDirectory, tfwalk } from "./support/workspace.ts";

const sample = (name) => readFileSync(path.join(repositoryRoot, "test/fixtures/formats/v1-local-tail", name));

it("finishes a run that the first release's local tailer began, as one whole tree", async () => {
  const cwd = scratchDirectory();
  const at = (name) => path.join(cwd, name);
  const log = gunzipSync(sample("tf.log.gz"));
  const position = { ...JSON.parse(sample("position.json")), path: at("tf.log") };
  const positionFile = at(`state/positions/local/${position.id}.json`);
  mkdirSync(path.dirname(positionFile), { recursive: true });
  writeFileSync(positionFile, JSON.stringify(position));
  writeFileSync(at("tf.log"), log);
  async function spansFrom(command, out) {
    const { exitCode, stderr } = await tfwalk([...command, "tf.log", "--detail", "full", "--out", out], { cwd });
    expect(exitCode, stderr).toBe(0);
    return spansOf(readFileSync(at(out), "utf8"));
  }
  const tail = ["tail", "--once", "--state", "state"];

  const sent = spansOf(gunzipSync(sample("sent.jsonl.gz")).toString());
  const finished = await spansFrom(tail, "finished.jsonl");
  expect([sent.length > 10, runsOf(sent)]).toEqual([true, []]);
  const ids = new Set(finished.map(({ spanId }) => spanId));
  expect(ids.size).toBe(finished.length);
  expect(finished.filter(({ parentSpanId }) => !ids.has(parentSpanId))).toEqual(runsOf(finished));
  expect(runsOf(finished).map(({ attributes }) => attributes["terraform.result"])).toEqual(["success"]);

  const names = (spans) => spans.map(({ name }) => name).sort();
  const traced = await spansFrom(["trace"], "traced.jsonl");
  expect(names(finished)).toEqual(names(traced));
  appendFileSync(at("tf.log"), log);
  expect(names(await spansFrom(tail, "next.jsonl"))).toEqual(names(traced));
});
