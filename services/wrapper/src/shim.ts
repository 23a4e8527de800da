// Runs between a shim of `tfwalk run` and the real program, with the environment that the user gave. Whatever fails
// here, the real one still runs.
import { INHERITED_STDIO } from "./inheritance.ts";
import { logRouteFor, replacesUserLog, type UserLog, userLogOf } from "./log-settings.ts";
import { passOnKill } from "./pass-on-kill.ts";
import { kindOf, type ProgramKind } from "./program-kind.ts";
import { givenArguments, givenEnvironment } from "./raw-bytes.ts";
import { HIDDEN_VARIABLES } from "./shim-script.ts";
import type { Launch } from "./spawn-exactly.ts";
import type { Marks } from "./spool/marks.ts";
import { Spool } from "./spool/spool.ts";
import { exitLike, supervise } from "./supervise.ts";
import { type TracedLaunch, tracedLaunch } from "./traced-launch.ts";

const warn = (line: string): void => void process.stderr.write(`tfwalk: warning: ${line}\n`);
const warnOf = (error: unknown): void => warn((error as Error).message);

const [directory = "", root = "", ...words] = process.argv.slice(2);
const [command = "", ...args] = givenArguments(words);
const env = givenEnvironment();
for (const { name, hidden } of HIDDEN_VARIABLES) {
  if (env[hidden]) env[name] = env[hidden];
  delete env[hidden];
}
const given: Launch = { command, args, env, stdio: INHERITED_STDIO };
const spool = new Spool(directory);
const id = `${Date.now()}-${process.pid}`;

function openLog(kind: ProgramKind): (TracedLaunch & { marks: Marks; userLog?: UserLog }) | undefined {
  try {
    if (!spool.tracing) return undefined;
    const userLog = replacesUserLog(logRouteFor(kind, env)) ? userLogOf(env) : undefined;
    const opened = { userLog, marks: spool.createLog(id, userLog), ...tracedLaunch(spool, id, kind, given, root) };
    // The guard may have had its last look just before the log was made.
    if (spool.tracing) return opened;
    spool.removeLog(id);
  } catch {
    // The wrapped command has ended, or the disk is full.
  }
  return undefined;
}

async function announce(): Promise<void> {
  const { describeStart, labelOf } = await import("./describe-start.ts");
  // The start's secrets pass through a file. Terraform does not get this one.
  const start = describeStart(words.slice(1), { ...process.env, TFWALK_TOKEN: undefined }, root);
  spool.put(id, "start", { ...start, pid: process.pid, label: labelOf(args, start, root) });
}

const traced = openLog(kindOf(command, env, true));
const child = supervise(traced?.launch ?? given);
process.on("uncaughtException", warnOf);
const pending: unknown[] = [passOnKill(child)];
if (traced) {
  const { marks, userLog } = traced;
  marks.set("writer", child.pid ?? 0);
  pending.push(traced.protectDescendants(child.exit).then(() => spool.shims.removeIfUnused(id)));
  // Before the start is announced: the log is removed once it has been traced.
  const copier = userLog && (await import("./user-log.ts").catch(warnOf));
  pending.push(
    userLog && copier?.copyUserLog({ spool, id, marks, userLog, ended: child.exit, warn }).catch(warnOf),
    announce().then(async () => spool.put(id, "exit", await child.exit)),
  );
}
await Promise.allSettled(pending);
const exit = await child.exit;
if (exit.failure) process.stderr.write(`${exit.failure}\n`);
exitLike(exit);
