import { describe, expect, it } from "vitest";
import { LevelFilter } from "../src/level-filter.ts";
import { logOverrides, userLogOf } from "../src/log-settings.ts";

const records = {
  coreTrace: "2026-12-25T16:15:47.958Z [TRACE] Completed graph transform:\n  a.b - *terraform.Node\n  ------\n",
  coreInfo: "2026-12-25T16:15:47.958Z [INFO]  Terraform version: 1.15.5 ü\n",
  providerTrace: "2026-12-25T16:15:47.959+0530 [TRACE] provider.terraform-provider-null: Received request\n",
  providerDebug: "2026-12-25T16:15:47.960Z [DEBUG] provider.terraform-provider-aws: HTTP Response:\n  | body\n",
  oldWarning: "2018/03/29 14:58:46 [WARN ] plugin: error closing client\n",
  jsonDebug: '{"@level":"debug","@message":"x","@module":"provider","@timestamp":"2026-12-25T16:23:03.793677Z"}\n',
  unterminated: "2026-12-25T16:15:48.000Z [ERROR] vertex failed",
};

function filtered(env, chunkSize) {
  const filter = new LevelFilter(userLogOf(env));
  const log = Buffer.from(Object.values(records).join(""));
  const pieces = [];
  for (let at = 0; at < log.length; at += chunkSize) pieces.push(filter.push(log.subarray(at, at + chunkSize)));
  return Buffer.concat([...pieces, filter.finish()]).toString();
}

describe("the user's own log", () => {
  it.each([
    [{ TF_LOG: "1" }, Object.keys(records)],
    [{ TF_LOG: "debug" }, ["coreInfo", "providerDebug", "oldWarning", "jsonDebug", "unterminated"]],
    [{ TF_LOG: "ERROR", TF_LOG_CORE: "trace" }, ["unterminated"]],
    [{ TF_LOG_CORE: "trace" }, ["coreTrace", "coreInfo", "oldWarning", "unterminated"]],
    [{ TF_LOG: "off", TF_LOG_PROVIDER: "debug" }, ["providerDebug", "jsonDebug"]],
  ])("under %j has %j", (env, kept) => {
    for (const chunkSize of [1, 50, 5000])
      expect(filtered(env, chunkSize)).toBe(kept.map((name) => records[name]).join(""));
  });

  it("keeps the SDK's loggers, which are otherwise turned off", () => {
    expect(logOverrides("temp-path", {}, "log")).toMatchObject({ TF_LOG_SDK_FRAMEWORK: "off", TF_LOG_SDK_MUX: "off" });
    expect(logOverrides("temp-path", { TF_LOG: "debug" }, "log")).not.toHaveProperty("TF_LOG_SDK_FRAMEWORK");
    expect(logOverrides("temp-path", { TF_LOG_SDK_MUX: "trace" }, "log")).not.toHaveProperty("TF_LOG_SDK_MUX");
  });

  it("stays JSON", () => {
    expect(logOverrides("log-path", { TF_LOG: "JSON" }, "log").TF_LOG).toBe("json");
  });
});
