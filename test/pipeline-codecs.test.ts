import { writeFileSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import kafkajs from "kafkajs";
import { expect, it } from "vitest";
import { MAX_UNPACKED_BYTES } from "../packages/stream/src/codecs.ts";
import { inIdOrder } from "./support/pipeline.ts";
import { describeWith, itWith, program } from "./support/programs.ts";
import { SERVER_PROGRAMS, sharedServers, soon } from "./support/shared-servers.ts";
import { tinyLog } from "./support/tiny-log.ts";

describeWith(SERVER_PROGRAMS, "topics that someone else has created", () => {
  const servers = sharedServers();

  async function pipelineWith(compression) {
    const pipeline = servers.pipeline();
    const configEntries = [{ name: "compression.type", value: compression }];
    const topics = ["logs", "spans", "dead"].map((name) => ({ topic: `${pipeline.prefix}.${name}`, configEntries }));
    await servers.kafka.withAdmin((admin) => admin.createTopics({ topics, waitForLeaders: false }));
    return pipeline;
  }

  it.each(["lz4", "zstd", "snappy", "uncompressed"])("carry a run in %s, in batches of many blocks", async (name) => {
    const pipeline = await pipelineWith(name);
    const file = path.join(pipeline.directory, "tf.log");
    writeFileSync(file, tinyLog().whole(...Array.from({ length: 2000 }, (_, index) => `r${index}`)));
    const services = await Promise.all([pipeline.parser(), pipeline.exporter()]);
    expect((await pipeline.run(["tail", "--once", file])).exitCode).toBe(0);
    const expected = await pipeline.traced([file]);
    await soon(() => pipeline.exported().length).toBe(expected.length);
    expect(inIdOrder(pipeline.exported())).toEqual(inIdOrder(expected));
    expect(services.flatMap((service) => service.log()).filter(({ level }) => level >= 40)).toEqual([]);
  });

  itWith(["kcat"], "are read as librdkafka compresses them", async () => {
    const pipeline = await pipelineWith("producer");
    const parser = await (await pipeline.parser()).ready();
    const values = ["snappy", "lz4", "zstd"].map((name) => `${name} `.repeat(30_000).trim());
    for (const input of values) {
      const args = ["-P", "-b", servers.kafka.brokers, "-t", `${pipeline.prefix}.logs`, "-z", input.split(" ")[0]];
      await execa(program("kcat"), args, { input });
    }
    await soon(() => parser.metric('tfwalk_dropped_total{reason="unreadable"')).toBe(3);
    expect((await servers.kafka.read(`${pipeline.prefix}.dead`)).map(({ value }) => value)).toEqual(values);
  });

  it("stop a parser, which names the cause, at a batch that is too large to unpack", async () => {
    const pipeline = await pipelineWith("producer");
    const parser = await (await pipeline.parser()).ready();
    const messages = Array(20).fill({ value: Buffer.alloc(Math.ceil(MAX_UNPACKED_BYTES / 20)) });
    await servers.kafka.produce(`${pipeline.prefix}.logs`, messages, { compression: kafkajs.CompressionTypes.GZIP });
    expect((await parser.child).exitCode).toBe(1);
    expect(parser.log().flatMap(({ level, msg }) => (level >= 50 ? msg : []))).toEqual([
      expect.stringMatching(/^Cannot unpack a batch of gzip records .* 128 MiB/),
    ]);
  });
});
