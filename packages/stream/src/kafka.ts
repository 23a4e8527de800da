export { Cluster } from "./cluster.ts";
export { GroupConsumer } from "./group-consumer.ts";
