import { expect, it } from "vitest";
import { kafkaSettingsOf } from "../src/settings.ts";

it.each([
  [true, "kafka:9092", { kafkaSasl: "plain" }],
  [true, "127.0.0.1:9092,127.0.0.1.example:9092", { kafkaSasl: "oauthbearer" }],
  [true, "127.0.0.1:9092", { kafkaTls: true }],
  [false, "kafka:9092", { kafkaSasl: "plain", kafkaTls: "false" }],
  [false, "localhost:9092,127.0.0.1:9093", { kafkaSasl: "plain" }],
  [false, "kafka:9092", { kafkaSasl: "scram-sha-512" }],
  [false, "kafka:9092", {}],
])("TLS is %s for %s with %j", (expected, brokers, flags) => {
  expect(kafkaSettingsOf({ brokers: brokers.split(","), ...flags }).tls !== undefined).toBe(expected);
});
