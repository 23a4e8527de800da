// What the user asked Terraform to log, and what it is told to log instead.
// Whatever inherits TF_LOG, and cannot open TF_LOG_PATH, prints its log. TF_TEMP_LOG_PATH has no such fallback: from 1.1,
// Terraform adds a text log at trace level to that file if it can open it. But providers' lines, and OpenTofu's
// graphs, are only logged at all under TF_LOG.
import { devNull } from "node:os";
import path from "node:path";
import type { ProgramKind } from "./program-kind.ts";
import { workingDirectory } from "./raw-bytes.ts";

export const LEVELS = ["TRACE", "DEBUG", "INFO", "WARN", "ERROR", "OFF"] as const;
const OFF = LEVELS.indexOf("OFF");

/** Terraform reads this in any case. Spelt so, it can be told from a `TF_LOG=trace` that a provisioner sets. */
const TRACE = "Trace";

/** They are half of the log, and no span comes from them. */
const UNUSED_LOGGERS = ["TF_LOG_SDK_FRAMEWORK", "TF_LOG_SDK_HELPER_SCHEMA", "TF_LOG_SDK_MUX"];

/** The log that Terraform would have written without tfwalk. Levels are places in `LEVELS`. */
export interface UserLog {
  coreLevel: number;
  providerLevel: number;
  /** Standard error if there is none. */
  file?: string;
}

/** Terraform takes `json`, and any word that it does not know, for trace. */
const levelOf = (name: string | undefined): number =>
  name ? Math.max(0, (LEVELS as readonly string[]).indexOf(name.toUpperCase())) : OFF;

export function userLogOf(env: NodeJS.ProcessEnv): UserLog | undefined {
  const coreLevel = levelOf(env.TF_LOG || env.TF_LOG_CORE);
  const providerLevel = levelOf(env.TF_LOG_PROVIDER || env.TF_LOG);
  const given = env.TF_LOG_PATH || undefined;
  const file = given && (path.isAbsolute(given) ? given : `${workingDirectory()}/${given}`);
  return coreLevel === OFF && providerLevel === OFF && !file ? undefined : { coreLevel, providerLevel, file };
}

export const wantsLines = (log: UserLog | undefined): boolean =>
  log !== undefined && Math.min(log.coreLevel, log.providerLevel) < OFF;

const wantsJson = (env: NodeJS.ProcessEnv): boolean => (env.TF_LOG || env.TF_LOG_CORE)?.toUpperCase() === "JSON";

/**
 * - `temp-path`: TF_LOG is ours and goes nowhere, and the log comes by TF_TEMP_LOG_PATH. The user's is copied from it.
 * - `log-path`: TF_LOG is ours, and the log comes by TF_LOG_PATH. The user's is copied from it.
 * - `added`: the user's settings stay, and TF_TEMP_LOG_PATH is added. Without TF_LOG that gives no providers' lines.
 * - `none`: the user's settings stay.
 */
export type LogRoute = "temp-path" | "log-path" | "added" | "none";

export function logRouteFor(kind: ProgramKind, env: NodeJS.ProcessEnv): LogRoute {
  const userLog = userLogOf(env);
  switch (kind) {
    case "old":
      return "log-path";
    case "current":
      // JSON cannot be copied from text.
      return wantsJson(env) ? "added" : "temp-path";
    case "launcher":
      // It may start a version that ignores TF_TEMP_LOG_PATH, which would leave nothing to copy.
      return wantsLines(userLog) ? "added" : "temp-path";
    case "script":
      // Terraform logs a line about TF_TEMP_LOG_PATH, which would then be printed.
      return wantsLines(userLog) && !userLog?.file ? "none" : "added";
  }
}

export const replacesUserLog = (route: LogRoute): boolean => route === "temp-path" || route === "log-path";

/** The variables to change for a log in `logFile`. One that is undefined is removed. */
export function logOverrides(route: LogRoute, env: NodeJS.ProcessEnv, logFile: string): NodeJS.ProcessEnv {
  if (!replacesUserLog(route)) return route === "added" ? { TF_TEMP_LOG_PATH: logFile } : {};
  const quietened = wantsLines(userLogOf(env)) ? [] : UNUSED_LOGGERS.filter((name) => !env[name]);
  return {
    TF_LOG: wantsJson(env) ? "json" : TRACE,
    TF_LOG_PROVIDER: undefined,
    TF_LOG_PATH: route === "log-path" ? logFile : devNull,
    TF_TEMP_LOG_PATH: route === "log-path" ? undefined : logFile,
    ...Object.fromEntries(quietened.map((name) => [name, "off"])),
  };
}
