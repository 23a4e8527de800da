import { stateDirectory } from "@tfwalk/service/state-directory";
import type { ReaderOptions } from "@tfwalk/tflog";
import { machineSalt } from "./machine-salt.ts";

export type ReaderSettings = Pick<ReaderOptions, "timezone" | "strict" | "salt">;

export const readerOptionsOf = ({ timezone, strict, salt }: ReaderSettings): ReaderSettings => ({
  timezone,
  strict,
  salt,
});

/** For `run` and `tail`, which alone know the values of variables. */
export type LiveReaderSettings = ReaderSettings & Pick<ReaderOptions, "notSecret"> & { state?: string };

export const liveReaderOptionsOf = (settings: LiveReaderSettings): Omit<ReaderOptions, "source"> => ({
  ...readerOptionsOf(settings),
  notSecret: settings.notSecret,
  machineSalt: settings.salt ? undefined : machineSalt(stateDirectory(settings.state)),
});
