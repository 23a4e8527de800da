import type { ReaderOptions } from "@tfwalk/tflog";

export type ReaderSettings = Pick<ReaderOptions, "timezone" | "strict" | "salt">;

export const readerOptionsOf = ({ timezone, strict, salt }: ReaderSettings): ReaderSettings => ({
  timezone,
  strict,
  salt,
});
