export type TokenSource =
  { file: string } | { command: string } | { url: string; clientId: string; clientSecret: string; scope?: string };

export interface Token {
  value: string;
  /** How long it may be used for further logins. */
  reuseMs: number;
}

export const TIMEOUT_MS = 20_000;
export const MAX_TOKEN_BYTES = 64 * 1024;
/** For a token that does not say when it expires. Those of MSK last 15 minutes. */
const UNKNOWN_REUSE_MS = 60_000;

export const codeOf = (error: unknown): string => {
  const { code, name, cause } = error as { code?: unknown; name: string; cause?: { code?: unknown } };
  return String([cause?.code, code].find((one) => typeof one === "string") ?? name);
};

/** Half of what is left, so that a broker which ends a session with its token is never given one that is nearly over. */
export function reuseMsOf(token: string, expiresInSeconds?: number): number {
  if (expiresInSeconds !== undefined) return (expiresInSeconds * 1000) / 2;
  try {
    const { exp } = JSON.parse(Buffer.from(token.split(".")[1] ?? "", "base64url").toString());
    return typeof exp === "number" ? (exp * 1000 - Date.now()) / 2 : UNKNOWN_REUSE_MS;
  } catch {
    return UNKNOWN_REUSE_MS;
  }
}
