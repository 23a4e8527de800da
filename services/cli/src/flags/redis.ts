import type { Command } from "commander";
import { flag, redisFlag } from "./flag.ts";

export function addRedisFlags(command: Command, { required = false } = {}): Command {
  return (
    command
      .addOption(
        flag(
          "--redis <url>",
          "the address of Redis, as redis://HOST:PORT or with TLS rediss://; Cluster and Sentinel are not supported",
        ).makeOptionMandatory(required),
      )
      .addOption(
        redisFlag(
          "--redis-password <password>",
          "the password of Redis; prefer the variable, which `ps` does not show",
        ),
      )
      .addOption(redisFlag("--redis-ca <file>", "trust this PEM certificate authority"))
      // Not a parser of the flag's own, whose error would quote the URL and the password in it.
      .hook("preAction", () => {
        const { redis, redisCa } = command.opts<{ redis?: string; redisCa?: string }>();
        if (redis === undefined) return;
        if (!/^rediss?:\/\/./.test(redis) || !URL.canParse(redis)) {
          command.error(
            "error: --redis must be a URL such as redis://localhost:6379, with any password percent-encoded",
          );
        }
        if (redisCa && !redis.startsWith("rediss:")) command.error("error: --redis-ca needs a rediss:// URL");
      })
  );
}
