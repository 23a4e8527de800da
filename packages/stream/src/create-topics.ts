import kafkajs, { type Admin } from "kafkajs";

const BROKERS_DEFAULT = -1;
const COPIES = 3;

/** Kafka's own default is one copy, however many brokers there are. A number that someone has chosen is respected. */
async function replicationFactorOf(admin: Admin): Promise<number> {
  const { brokers } = await admin.describeCluster();
  if (brokers.length < 2) return BROKERS_DEFAULT;
  const name = String(brokers[0]?.nodeId);
  const resources = [{ type: kafkajs.ConfigResourceTypes.BROKER, name, configNames: ["default.replication.factor"] }];
  // Managed clusters keep their settings to themselves, and have chosen one.
  const described = await admin.describeConfigs({ resources, includeSynonyms: false }).catch(() => undefined);
  return described?.resources[0]?.configEntries[0]?.isDefault ? Math.min(COPIES, brokers.length) : BROKERS_DEFAULT;
}

export async function createMissingTopics(admin: Admin, topics: string[], numPartitions: number): Promise<void> {
  await admin.connect();
  const existing = await admin.listTopics();
  const missing = topics.filter((topic) => !existing.includes(topic));
  if (missing.length === 0) return;
  const replicationFactor = await replicationFactorOf(admin);
  const configEntries =
    replicationFactor === COPIES ? [{ name: "min.insync.replicas", value: String(COPIES - 1) }] : [];
  await admin.createTopics({
    // kafkajs's own wait gives up on the answer that a KRaft broker gives for a brand new topic.
    waitForLeaders: false,
    topics: missing.map((topic) => ({ topic, numPartitions, replicationFactor, configEntries })),
  });
}
