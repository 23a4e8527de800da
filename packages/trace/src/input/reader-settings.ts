import { stateDirectory } from "@tfwalk/host/state-directory";
import type { ReaderOptions } from "@tfwalk/log";
import { machineSalt } from "./machine-salt.ts";

export type ReaderSettings = Pick<ReaderOptions, "timezone" | "strict" | "salt" | "notSecret" | "machineSalt"> & {
  state?: string;
};

export const readerOptionsOf = ({
  timezone,
  strict,
  salt,
  notSecret,
  state,
  machineSalt: given,
}: ReaderSettings): Omit<ReaderOptions, "source"> => ({
  timezone,
  strict,
  salt,
  notSecret,
  machineSalt: salt ? undefined : (given ?? machineSalt(stateDirectory(state))),
});
