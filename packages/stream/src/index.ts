export { Cluster, type KafkaSettings, type PartitionOffsets } from "./cluster.ts";
export { Dependency, type Log, messageOf, RefusedError } from "./dependency.ts";
export { type EventsRecord, encodeAbandon, encodeEvents, encodeSpans, type LogRecord } from "./encode.ts";
export { pause, within } from "./pause.ts";
export { type IncomingRecord, type OutgoingRecord, type Topics, topicsOf } from "./topics.ts";
