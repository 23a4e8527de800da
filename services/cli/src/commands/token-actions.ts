import { existsSync } from "node:fs";
import { stateDirectory } from "@tfwalk/host/state-directory";
import { printable, tellUser } from "@tfwalk/host/terminal";
import { counted } from "@tfwalk/model/phrase";
import { type History, openHistory } from "@tfwalk/store/history";
import { historyFile } from "@tfwalk/store/history/record";
import { quote } from "shlex";
import { asJson, print } from "./report-output.ts";
import type { CreateFlags, StoreFlags } from "./token.ts";

async function inStore(
  { state, database }: StoreFlags,
  work: (history: History) => Promise<void>,
  { mayBeNew = false } = {},
): Promise<void> {
  const isNew = !database && !existsSync(historyFile(state));
  if (isNew && !mayBeNew)
    throw new Error(
      `${stateDirectory(state)} has no history, and so no tokens. Give the server's --state or --database`,
    );
  const history = await openHistory({ state, database, warn: tellUser });
  if (isNew)
    tellUser(
      `made a new history in ${stateDirectory(state)}, because there was none. Its tokens work only for a server whose --state is this directory`,
    );
  await work(history).finally(() => history.close());
}

/** A database's URL can hold a password, so it is not repeated. */
function storeFlagsOf({ state, database }: StoreFlags): string {
  if (database) return " --database URL";
  return state ? ` --state ${quote(state)}` : "";
}

export function create(name: string, flags: CreateFlags): Promise<void> {
  async function createIn(history: History): Promise<void> {
    const { projects, read = false, send = false, attribute: attributes = {} } = flags;
    await print(`${await history.createToken({ name, projects, read, send, attributes }, flags)}\n`);
    if (flags.rotate)
      tellUser(`the older token works until you run: tfwalk token revoke ${name} --older${storeFlagsOf(flags)}`);
    if (process.env.TFWALK_SERVER && !flags.state && !flags.database)
      tellUser(
        `the token was saved in ${history.name}, not sent to TFWALK_SERVER. If the server keeps its history elsewhere, create the token with the server's --state or --database`,
      );
  }
  // Tokens may be created before the server first starts.
  return inStore(flags, createIn, { mayBeNew: true });
}

export const list = (flags: StoreFlags & { json?: boolean }): Promise<void> =>
  inStore(flags, async (history) => {
    const tokens = (await history.listTokens()).map(({ grant, createdAtMs }) => ({
      ...grant,
      createdAt: new Date(createdAtMs).toISOString(),
    }));
    if (flags.json) return print(asJson({ version: 1, tokens }));
    if (tokens.length === 0) return tellUser(`there is no token in ${history.name}`);
    const heads = ["Name", "may", "made", "projects", "attributes"];
    const rows = tokens.map(({ name, read, send, createdAt, projects, attributes }) => [
      name,
      [read && "read", send && "send"].filter(Boolean).join(", "),
      createdAt.slice(0, "0000-00-00".length),
      projects.join(","),
      Object.entries(attributes)
        .map((pair) => pair.join("="))
        .join(" "),
    ]);
    const widths = heads.map((head, at) => Math.max(head.length, ...rows.map((row) => row[at]?.length ?? 0)));
    const lines = [heads, ...rows].map((row) => row.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join("  "));
    await print(`${lines.map((line) => printable(line.trimEnd())).join("\n")}\n`);
  });

export const revoke = (name: string, flags: StoreFlags & { older?: boolean }): Promise<void> =>
  inStore(flags, async (history) => {
    await print(`Revoked ${counted(await history.revokeTokens(name, flags), "token")} of ${name}\n`);
  });
