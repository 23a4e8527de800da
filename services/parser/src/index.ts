export { CheckpointStore, type RedisSettings } from "./checkpoint-store.ts";
export { Parser, type ParserOptions } from "./parser.ts";
