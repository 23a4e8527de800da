import { createHash } from "node:crypto";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import kafkajs from "kafkajs";
import { expect, it } from "vitest";
import { keptOf, midWalkSample } from "./support/mid-walk.ts";
import { describeWith } from "./support/programs.ts";
import { serveFleet } from "./support/serve.ts";
import { SERVER_PROGRAMS, sharedPostgres, sharedServers, soon } from "./support/shared-servers.ts";
import { runsOf } from "./support/spans.ts";

const sample = midWalkSample("v1-mid-walk/aws.json.br");
/** A provider is waiting on STS to be configured, and its alert has fired. */
const stop = sample.stops.findIndex(
  ({ checkpoint }, at) =>
    sample.notices(at).length > 0 && /"phases".*STS\.GetCallerIdentity/s.test(Object.values(checkpoint).join()),
);

describeWith(
  [...SERVER_PROGRAMS, "postgres"],
  "a pipeline of the first release, upgraded in the middle of a provider's start",
  () => {
    const servers = sharedServers();
    const postgres = sharedPostgres();

    async function plantTopic(topic, values) {
      await servers.kafka.withAdmin((admin) =>
        admin.createTopics({ topics: [{ topic, numPartitions: 1 }], waitForLeaders: false }),
      );
      const messages = values.map((value) => ({ key: JSON.parse(value).runId, value }));
      await servers.kafka.produce(topic, messages, { compression: kafkajs.CompressionTypes.GZIP });
    }

    function plantPosition({ directory, prefix }, file, reader) {
      const positions = path.join(directory, "state/positions", `${prefix}.logs`);
      const read = sample.log.subarray(0, reader.offset);
      const fingerprint = { end: read.length, sha256: createHash("sha256").update(read.subarray(-1024)).digest("hex") };
      const position = {
        id: "a",
        path: file,
        identity: "1:1",
        source: sample.source,
        generation: 0,
        shift: 0,
        fingerprint,
        reader,
      };
      mkdirSync(positions, { recursive: true });
      writeFileSync(path.join(positions, "a.json"), JSON.stringify({ ...position, version: 1 }));
      writeFileSync(file, read);
    }

    it.each(["its checkpoint", "Kafka alone"])(
      "ends the run as one whole tree, and stores it once, from %s",
      async (from) => {
        const pipeline = servers.pipeline({ TFWALK_PARTITIONS: "1", TFWALK_DATABASE: await postgres.createDatabase() });
        const { prefix } = pipeline;
        const { checkpoint, reader } = sample.stops[stop];
        const file = path.join(pipeline.directory, "tf.log");
        await plantTopic(`${prefix}.logs`, sample.records(stop));
        await plantTopic(`${prefix}.spans`, sample.spanRecords(stop));
        await servers.kafka.commit(
          { groupId: `${prefix}.parser`, topic: `${prefix}.logs` },
          { partition: 0, offset: "0", metadata: `handled=${checkpoint.next}` },
        );
        if (from === "its checkpoint")
          await servers.redis.withClient((redis) => redis.hset(`${prefix}:checkpoint:0`, checkpoint));
        plantPosition(pipeline, file, reader);

        const [parser, server] = await Promise.all([
          pipeline.parser(),
          serveFleet(pipeline),
          pipeline.exporter(),
          pipeline.tailer([file, "--end-after", "1s"]),
        ]);
        await parser.ready();
        appendFileSync(file, sample.log.subarray(reader.offset));
        await soon(() => runsOf(pipeline.exported())).toHaveLength(1);
        const { runId } = JSON.parse(sample.records()[0]);
        const tree = keptOf([{ runId, spans: pipeline.exported() }]);
        const ids = new Set(tree.map(({ spanId }) => spanId));
        expect(tree.filter(({ parentSpanId }) => !ids.has(parentSpanId))).toEqual(runsOf(tree));
        const resourcesOf = (spans) => spans.flatMap(({ attributes }) => attributes["terraform.address"] ?? []).sort();
        expect(new Set(resourcesOf(tree))).toEqual(new Set(resourcesOf(sample.spans())));
        await soon(async () => (await server.json("/api/runs")).runs).toMatchObject([{ id: runId, comparable: true }]);
        expect(await parser.metric("tfwalk_rebuilds")).toBe(1);
        expect(await parser.metric("tfwalk_dropped")).toBe(0);
      },
    );
  },
);
