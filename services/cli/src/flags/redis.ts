import type { Command } from "commander";
import { flag } from "./flag.ts";

export function addRedisFlags(command: Command, { required = false } = {}): Command {
  return (
    command
      .addOption(flag("--redis <url>", "redis://HOST:PORT, or rediss:// for TLS").makeOptionMandatory(required))
      .addOption(flag("--redis-password <password>", "prefer the variable, which `ps` does not show"))
      .addOption(flag("--redis-ca <file>", "trust this PEM certificate authority"))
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
