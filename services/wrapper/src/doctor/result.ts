import { Dependency } from "@tfwalk/host";
import type { RunOptions } from "../options.ts";

export type DoctorOptions = RunOptions & { timeout: number; postTest?: boolean };

/** docs/reference/json.md describes it. */
export interface Result {
  status: "ok" | "note" | "wrong";
  found: string;
  mend?: string;
  cannotTell?: string;
}

/** It yields nothing for what is not configured. What it throws is wrong. */
export type Check = (options: DoctorOptions) => AsyncIterable<Result>;

export const ok = (found: string, cannotTell?: string): Result => ({ status: "ok", found, cannotTell });
export const note = (found: string, mend?: string): Result => ({ status: "note", found, mend });
export const wrong = (found: string, mend?: string): Result => ({ status: "wrong", found, mend });

/** For a client whose failures are thrown too. */
export const unlogged = (name: string): Dependency => new Dependency(name, { info() {}, warn() {}, error() {} });
