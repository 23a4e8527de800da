// Quick to load. The client is in ./kafka.ts and the decoders are in ./decode.ts, for those who need them.
export type { Cluster, KafkaSettings, PartitionOffsets } from "./cluster.ts";
export { type DeadLetter, deadLetterRecord, describeDeadLetters, moveToDeadLetters } from "./dead-letter.ts";
export {
  type EventsRecord,
  encodeAbandon,
  encodeAdmitted,
  encodeEvents,
  encodeExpected,
  encodeSpans,
  type LogRecord,
} from "./encode.ts";
export { gathering } from "./gather.ts";
export type { Assignment, Batch, GroupConsumer } from "./group-consumer.ts";
export { lagReadings } from "./lag-readings.ts";
export { kafkaSettingsOf, readPem } from "./settings.ts";
export { type IncomingRecord, type OutgoingRecord, type Topics, topicsOf } from "./topics.ts";
