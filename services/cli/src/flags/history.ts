import { isServerAddress, SERVER_EXPECTED } from "@tfwalk/host/server-access";
import { DAY_MS } from "@tfwalk/model";
import { localZone } from "@tfwalk/model/stored-run";
import bytes from "bytes";
import { type Command, InvalidArgumentError, Option } from "commander";
import { flag, historyFlag, retentionFlag } from "./flag.ts";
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
    .addOption(
      historyFlag(
        "--server <url>",
        "read runs from this tfwalk server instead of the state directory; TFWALK_TOKEN holds the token",
      ),
    )
    .hook("preAction", () => checkServer(command));

/** A wrong variable only gets a warning, later: it may be set for a whole job, and must not keep Terraform from running. */
export const addSendFlag = (command: Command): Command =>
  command
    .addOption(flag("--server <url>", "send runs to this tfwalk server; TFWALK_TOKEN holds the token"))
    .hook("preAction", () => {
      if (command.getOptionValueSource("server") === "cli") checkServer(command);
    });

/** These have no variables: `TFWALK_PROJECT` names the runs that are made, and must not hide the others. */
const filter = (flags: string, description: string) => new Option(flags, description).helpGroup("Filter options:");

export const addFilterFlags = (command: Command): Command =>
  command
    .addOption(
      filter(
        "--project <name>",
        "only runs of this project; 'shop/*' matches a prefix, and '(no project)' the runs that have none",
      ),
    )
    .addOption(filter("--workspace <name>", "only runs in this workspace"))
    .addOption(filter("--command <name>", "only runs of this command, such as plan"))
    .addOption(
      filter("--result <result>", "only runs with this result: success, failure, cancellation, incomplete or unknown"),
    )
    .addOption(filter("--pull-request <number>", "only runs of this pull request, such as 42, #42 or !42"))
    .addOption(filter("--commit <hash>", "only runs of this commit; a short hash is enough"))
    .addOption(filter("--branch <name>", "only runs of this branch"))
    .addOption(filter("--since <duration>", "only runs that began this recently, such as 12h or 7d"))
    .addOption(
      filter("--from <date>", "only runs that began on this day or later, such as 2026-12-24 or 2026-12-24T09:30:00Z"),
    )
    .addOption(filter("--to <date>", "only runs that began on this day or earlier, or before this time"))
    .addOption(
      filter("--zone <name>", "the time zone of --from and --to, such as Europe/Berlin (default: this machine's)"),
    )
    .addOption(
      filter("--where <key=value>", "only runs with this resource attribute; can be repeated").argParser(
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
      retentionFlag(
        "--keep-runs <duration>",
        "keep each run's summary this long, such as 6mo; the setting is remembered (initially 400d)",
      ).argParser(period),
    )
    .addOption(
      retentionFlag(
        "--keep-spans <duration>",
        "keep each run's spans this long; the setting is remembered (initially 30d)",
      ).argParser(period),
    )
    .addOption(
      retentionFlag(
        "--max-runs-size <size>",
        "the most space that summaries may take; the setting is remembered (initially 1GiB)",
      ).argParser(size),
    )
    .addOption(
      retentionFlag(
        "--max-spans-size <size>",
        "the most space that spans may take; the setting is remembered (initially 2GiB)",
      ).argParser(size),
    );

export const addDatabaseFlag = (command: Command): Command =>
  command
    .addOption(
      historyFlag(
        "--database <url>",
        "use the history in this PostgreSQL database, such as postgres://USER@HOST/NAME; PGPASSWORD may hold the password",
      ),
    )
    // As with `--server`, a parser's error would quote the password.
    .hook("preAction", () => {
      const { database } = command.opts<{ database?: string }>();
      if (database === undefined || (/^postgres(ql)?:\/\//.test(database) && URL.canParse(database))) return;
      command.error(
        "error: --database must be a URL such as postgres://tfwalk@localhost/tfwalk, with any password percent-encoded",
      );
    });
