import { isServerAddress, SERVER_EXPECTED } from "@tfwalk/host/server-access";
import { DAY_MS } from "@tfwalk/model";
import { localZone } from "@tfwalk/model/stored-run";
import bytes from "bytes";
import { type Command, InvalidArgumentError, Option } from "commander";
import { flag } from "./flag.ts";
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
  commit?: string;
  branch?: string;
  since?: string;
  from?: string;
  to?: string;
  zone?: string;
  where?: string[];
}

/** Not a parser of the flag's own, whose error would quote the URL and any password in it. */
function checkServer(command: Command): void {
  const { server } = command.opts<SourceFlags>();
  if (server !== undefined && !isServerAddress(server)) command.error(`error: --server: ${SERVER_EXPECTED}`);
}

/** `--state` and `--server`. */
export const addSourceFlags = (command: Command): Command =>
  addStateFlag(command)
    .addOption(flag("--server <url>", "ask this tfwalk serve, with TFWALK_TOKEN, instead of the state directory"))
    .hook("preAction", () => checkServer(command));

/** A wrong variable only gets a warning, later: it may be set for a whole job, and must not keep Terraform from running. */
export const addSendFlag = (command: Command): Command =>
  command
    .addOption(flag("--server <url>", "send the runs to this tfwalk serve, with TFWALK_TOKEN"))
    .hook("preAction", () => {
      if (command.getOptionValueSource("server") === "cli") checkServer(command);
    });

/** These have no variables: `TFWALK_PROJECT` names the runs that are made, and must not hide the others. */
export const addFilterFlags = (command: Command): Command =>
  command
    .option("--project <name>", "only this project, or with a last * those that begin so")
    .option("--workspace <name>", "only this workspace")
    .option("--command <name>", "only this command, such as plan")
    .option("--result <result>", "only success, failure, cancellation, incomplete or unknown")
    .option("--pull-request <number>", "only the runs of this pull request")
    .option("--commit <hash>", "only the runs of this commit; its beginning will do")
    .option("--branch <name>", "only the runs of this branch")
    .option("--since <duration>", "only runs that began this recently, such as 12h or 7d")
    .option("--from <date>", "only runs that began on this day or later, such as 2026-12-24")
    .option("--to <date>", "only runs that began on this day or earlier")
    .option("--zone <name>", "the time zone of those days (default: this machine's)")
    .addOption(
      new Option("--where <key=value>", "only runs with this resource attribute; can be repeated").argParser(
        (pair: string, earlier: string[] = []) => [...earlier, pair],
      ),
    )
    .hook("preAction", () => {
      const { from, to, zone } = command.opts<FilterFlags>();
      if ((from || to) && !zone) command.setOptionValue("zone", localZone());
    });

const UNITS: [RegExp, number][] = [
  [/^ms$/, 1],
  [/^(s|seconds?)$/i, 1000],
  [/^(min|minutes?)$/i, 60_000],
  [/^(h|hours?)$/i, 3_600_000],
  [/^(d|days?)$/i, DAY_MS],
  [/^(w|weeks?)$/i, 7 * DAY_MS],
  // The longest of each, so that nothing goes sooner than was meant.
  [/^(mo|months?)$/i, 31 * DAY_MS],
  [/^(y|years?)$/i, 366 * DAY_MS],
];

/** Milliseconds. An `m` is minutes in every other flag and months to whoever types it here, except after hours. */
function period(typed: string): number {
  const text = typed.replace(/(?<=\dh ?[\d.]+)m(?![a-z])/, "min");
  const parts = /^(\d+(\.\d+)? ?[a-z]+ ?)+$/i.test(text) ? [...text.matchAll(/([\d.]+) ?([a-z]+)/gi)] : [];
  const ms = parts.reduce(
    (sum, [, count, unit = ""]) => sum + Number(count) * (UNITS.find(([name]) => name.test(unit))?.[1] ?? NaN),
    0,
  );
  if (ms >= 1 && ms <= Number.MAX_SAFE_INTEGER) return Math.round(ms);
  const count = /([\d.]+) ?m(?![a-z])/i.exec(text)?.[1];
  const hint = count ? `"m" could be months or minutes: write ${count}mo or ${count}min. ` : "";
  throw new InvalidArgumentError(`${hint}Expected a time such as 12h, 90d, 2w, 6mo or 1y.`);
}

function size(text: string): number {
  const parsed = /^\d+(\.\d+)?[kmgt]i?b$/i.test(text) ? bytes.parse(text.replace(/i/i, "")) : null;
  if (parsed && Number.isSafeInteger(parsed)) return parsed;
  throw new InvalidArgumentError("Expected a size such as 500MiB or 2GiB.");
}

export const addRetentionFlags = (command: Command): Command =>
  command
    .addOption(
      flag(
        "--keep-runs <duration>",
        "from now on, keep a run's summary this long, such as 6mo (at first 400d)",
      ).argParser(period),
    )
    .addOption(flag("--keep-spans <duration>", "and its spans this long (at first 30d)").argParser(period))
    .addOption(flag("--max-runs-size <size>", "and at most this much of summaries (at first 1GiB)").argParser(size))
    .addOption(flag("--max-spans-size <size>", "and at most this much of spans (at first 2GiB)").argParser(size));

export const addDatabaseFlag = (command: Command): Command =>
  command
    .addOption(flag("--database <url>", "a fleet's history: postgres://USER@HOST/NAME; PGPASSWORD works too"))
    // As with `--server`, a parser's error would quote the password.
    .hook("preAction", () => {
      const { database } = command.opts<{ database?: string }>();
      if (database === undefined || (/^postgres(ql)?:\/\//.test(database) && URL.canParse(database))) return;
      command.error(
        "error: --database must be a URL such as postgres://tfwalk@localhost/tfwalk, with any password percent-encoded",
      );
    });
