import bytes from "bytes";
import { type Command, InvalidArgumentError, Option } from "commander";
import { duration, flag } from "./flag.ts";
import { addStateFlag, type StateFlag } from "./state.ts";

export interface SourceFlags extends StateFlag {
  server?: string;
}

/** As they were typed: a route checks the same values, so `@tfwalk/query` does it for both. */
export interface FilterFlags {
  project?: string;
  workspace?: string;
  command?: string;
  result?: string;
  pullRequest?: string;
  since?: string;
  where?: string[];
}

function isServer(text: string): boolean {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return /^https?:$/.test(url?.protocol ?? "") && !(url?.username || url?.password || url?.search || url?.hash);
}

/** `--state` and `--server`. */
export const addSourceFlags = (command: Command): Command =>
  addStateFlag(command)
    .addOption(flag("--server <url>", "ask this tfwalk serve, with TFWALK_TOKEN, instead of the state directory"))
    // Not a parser of the flag's own, whose error would quote the URL and any password in it.
    .hook("preAction", () => {
      const { server } = command.opts<SourceFlags>();
      if (server === undefined || isServer(server)) return;
      command.error("error: --server: expected a URL such as http://localhost:4680, with no password or query");
    });

/** These have no variables: `TFWALK_PROJECT` names the runs that are made, and must not hide the others. */
export const addFilterFlags = (command: Command): Command =>
  command
    .option("--project <name>", "only this project, or with a last * those that begin so")
    .option("--workspace <name>", "only this workspace")
    .option("--command <name>", "only this command, such as plan")
    .option("--result <result>", "only success, failure, cancellation, incomplete or unknown")
    .option("--pull-request <number>", "only the runs of this pull request")
    .option("--since <duration>", "only runs that began this recently, such as 12h or 7d")
    .addOption(
      new Option("--where <key=value>", "only runs with this resource attribute; can be repeated").argParser(
        (pair: string, earlier: string[] = []) => [...earlier, pair],
      ),
    );

function size(text: string): number {
  const parsed = /^\d+(\.\d+)?[kmgt]i?b$/i.test(text) ? bytes.parse(text.replace(/i/i, "")) : null;
  if (!parsed) throw new InvalidArgumentError("Expected a size such as 500MiB or 2GiB.");
  return parsed;
}

export const addRetentionFlags = (command: Command): Command =>
  command
    .addOption(
      flag("--keep-runs <duration>", "from now on, keep a run's summary this long (at first 400d)").argParser(duration),
    )
    .addOption(flag("--keep-spans <duration>", "and its spans this long (at first 30d)").argParser(duration))
    .addOption(flag("--max-runs-size <size>", "and at most this much of summaries (at first 1GiB)").argParser(size))
    .addOption(flag("--max-spans-size <size>", "and at most this much of spans (at first 2GiB)").argParser(size));
