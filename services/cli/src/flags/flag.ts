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

/** Milliseconds. A bare number is refused, because nobody agrees on its unit. */
export function duration(text: string): number {
  const ms = /^(\d+(\.\d+)?(ms|s|m|h|d))+$/.test(text) ? parseDuration(text) : null;
  if (ms === null || ms <= 0) throw new InvalidArgumentError("Expected a duration such as 500ms, 30s, 5m or 1h30m.");
  return ms;
}

export function durationFlag(flags: string, description: string, fallback: string): Option {
  return flag(flags, description).argParser(duration).default(duration(fallback), fallback);
}
