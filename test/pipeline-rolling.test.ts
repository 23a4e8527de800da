import { appendFileSync } from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { inIdOrder } from "./support/pipeline.ts";
import { describeWith, findProgram } from "./support/programs.ts";
import { SERVER_PROGRAMS, sharedServers, soon } from "./support/shared-servers.ts";
import { runsOf } from "./support/spans.ts";
import { tinyLog } from "./support/tiny-log.ts";

/** A build of release 0.1.0, which a shallow clone cannot make. */
const firstRelease = findProgram("first-release");

describeWith(SERVER_PROGRAMS, "parsers of different editions", () => {
  const servers = sharedServers();

  async function followedLog() {
    const pipeline = servers.pipeline({ TFWALK_PARTITIONS: "1" });
    const [file, log] = [path.join(pipeline.directory, "tf.log"), tinyLog()];
    const group = { groupId: `${pipeline.prefix}.parser`, topic: `${pipeline.prefix}.logs` };
    await Promise.all([pipeline.exporter(), pipeline.tailer([file])]);
    const addresses = () => pipeline.exported().flatMap(({ attributes }) => attributes["terraform.address"] ?? []);
    async function commit() {
      const [{ partitions }] = await servers.kafka.withAdmin((admin) =>
        admin.fetchOffsets({ groupId: group.groupId, topics: [group.topic] }),
      );
      return partitions[0];
    }
    return {
      pipeline,
      file,
      log,
      group,
      commit,
      metadata: async () => (await commit()).metadata,
      /** Adds a resource to the log, and waits for its span. */
      async apply(name, before = "") {
        appendFileSync(file, before + log.resource(name));
        await soon(addresses).toContain(`null_resource.${name}`);
      },
    };
  }

  it("remember which runs the first release began, through losses of Redis, until those have ended", async () => {
    const { pipeline, log, apply, group, commit, metadata } = await followedLog();
    let parser = await pipeline.parser();
    await apply("a", log.start());
    await parser.stop();
    const { offset, metadata: own } = await commit();
    expect(own).toMatch(/^handled=\d+ editions=2$/);
    await servers.kafka.commit(group, { partition: 0, offset, metadata: own.split(" ")[0] });

    const remarks = [];
    for (const name of ["b", "c"]) {
      await servers.redis.wipe();
      parser = await pipeline.parser();
      await apply(name);
      await parser.stop();
      remarks.push((await metadata()).split(" ")[1]);
    }
    expect(remarks).toEqual([expect.stringMatching(/^editions=1<\d+,2$/), remarks[0]]);
    await pipeline.parser();
    await apply("d", log.start());
    await soon(metadata).toMatch(/^handled=\d+ editions=2$/);
  });

  it.skipIf(!firstRelease)("pass a run to and fro in a rolling upgrade, and send each span once", async () => {
    const { pipeline, file, log, apply, metadata } = await followedLog();
    const startOld = async () => (await pipeline.parser([], { script: firstRelease })).ready();
    const readsIt = (parser) =>
      parser
        .log()
        .findLast(({ msg }) => msg.startsWith("Reading"))
        ?.msg.endsWith("[0].");
    let old = await startOld();
    await apply("a", log.start());

    // Members are dealt partitions in the order of their random ids, so it takes a few tries to see both ways round.
    const readers = [];
    let upgraded = await (await pipeline.parser()).ready();
    while (!readers.join().includes("new,old")) {
      await apply(`r${readers.length}`);
      expect(await metadata()).toMatch(/^handled=\d+$/);
      readers.push(readsIt(upgraded) ? "new" : "old");
      const leaving = [old, upgraded];
      old = await startOld();
      await Promise.all(leaving.map((parser) => parser.stop()));
      upgraded = await (await pipeline.parser()).ready();
    }
    await old.stop();
    await apply("last");
    await soon(metadata).toMatch(/^handled=\d+ editions=1<\d+,2$/);
    appendFileSync(file, log.start());
    await soon(() => runsOf(pipeline.exported())).toHaveLength(1);

    const [{ traceId }] = runsOf(pipeline.exported());
    const expected = (await pipeline.traced([file], { script: firstRelease })).filter(
      (span) => span.traceId === traceId,
    );
    const treeOf = (spans) => inIdOrder(spans).map(({ spanId, parentSpanId, name }) => [spanId, parentSpanId, name]);
    expect(treeOf(pipeline.exported())).toEqual(treeOf(expected));
  });
});
