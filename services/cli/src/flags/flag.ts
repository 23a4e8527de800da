import { InvalidArgumentError, Option } from "commander";
import parseDuration from "parse-duration";

/** A flag that can also be set by its `TFWALK_*` variable. An empty variable is unset, as CI systems mean it. */
export function flag(flags: string, description: string): Option {
  const option = new Option(flags, description);
  const variable = `TFWALK_${option.name().toUpperCase().replaceAll("-", "_")}`;
  const value = process.env[variable];
  // Commander would turn a switch on for any value, "false" included.
  const unset = value === "" || (option.isBoolean() && /^(0|false|no|off)$/i.test(value ?? ""));
  return unset ? option : option.env(variable);
}

/** Flags that several commands share stand under a heading, in the help and in the manual. */
const flagUnder = (heading: string) => (flags: string, description: string) =>
  flag(flags, description).helpGroup(heading);

export const outputFlag = flagUnder("Output options:");
export const logFlag = flagUnder("Log options:");
export const historyFlag = flagUnder("History options:");
export const retentionFlag = flagUnder("Retention options:");
export const alertFlag = flagUnder("Alert options:");
export const kafkaFlag = flagUnder("Kafka options:");
export const redisFlag = flagUnder("Redis options:");
export const serviceFlag = flagUnder("Service options:");

/** Milliseconds. A bare number is refused, because nobody agrees on its unit. */
export function duration(text: string): number {
  const ms = /^(\d+(\.\d+)?(ms|s|m|h|d))+$/.test(text) ? parseDuration(text) : null;
  if (ms === null || ms <= 0) throw new InvalidArgumentError("Expected a duration such as 500ms, 30s, 5m or 1h30m.");
  return ms;
}

export function durationFlag(flags: string, description: string, fallback: string): Option {
  return flag(flags, description).argParser(duration).default(duration(fallback), fallback);
}
