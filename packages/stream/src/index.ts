// The decoders are in ./decode.ts, so that a tailer, which only writes, does not load their schemas.
export { Cluster, type KafkaSettings, type PartitionOffsets } from "./cluster.ts";
export { type DeadLetter, deadLetterRecord, describeDeadLetters } from "./dead-letter.ts";
export { type EventsRecord, encodeAbandon, encodeEvents, encodeSpans, type LogRecord } from "./encode.ts";
export { gathering } from "./gather.ts";
export { type Batch, type BatchHandler, GroupConsumer } from "./group-consumer.ts";
export type { PartitionLag } from "./lag.ts";
export { lagReadings } from "./lag-readings.ts";
export { kafkaSettingsOf, readPem } from "./settings.ts";
export { type IncomingRecord, type OutgoingRecord, type Topics, topicsOf } from "./topics.ts";
