// What the user asked Terraform to log, and what it is told to log instead.
import path from "node:path";

export const LEVELS = ["TRACE", "DEBUG", "INFO", "WARN", "ERROR", "OFF"] as const;
const OFF = LEVELS.indexOf("OFF");

/** Terraform reads this in any case. Spelt so, it can be told from a `TF_LOG=trace` that a wrapped script sets. */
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
  const file = env.TF_LOG_PATH ? path.resolve(env.TF_LOG_PATH) : undefined;
  return coreLevel === OFF && providerLevel === OFF && !file ? undefined : { coreLevel, providerLevel, file };
}

export const wantsLines = (log: UserLog | undefined): boolean =>
  log !== undefined && Math.min(log.coreLevel, log.providerLevel) < OFF;

/** The variables to change for a trace log in `logFile`. One that is undefined is removed. */
export function logOverrides(env: NodeJS.ProcessEnv, logFile: string): NodeJS.ProcessEnv {
  const json = (env.TF_LOG || env.TF_LOG_CORE)?.toUpperCase() === "JSON";
  const quietened = wantsLines(userLogOf(env)) ? [] : UNUSED_LOGGERS.filter((name) => !env[name]);
  return {
    TF_LOG: json ? "json" : TRACE,
    TF_LOG_PROVIDER: undefined,
    TF_LOG_PATH: logFile,
    ...Object.fromEntries(quietened.map((name) => [name, "off"])),
  };
}
