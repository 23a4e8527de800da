// Runs in place of `terraform` or `tofu` below a wrapped script. Whatever fails here, the real one still runs.
import path from "node:path";
import which from "which";
import { inheritedStdio } from "./inheritance.ts";
import type { ShimConfig } from "./install-shims.ts";
import { logOverrides, type UserLog, userLogOf } from "./log-settings.ts";
import { passOnKill } from "./pass-on-kill.ts";
import type { Marks } from "./spool/marks.ts";
import { Spool } from "./spool/spool.ts";
import { exitLike, supervise } from "./supervise.ts";

const warn = (line: string): void => void process.stderr.write(`tfwalk: warning: ${line}\n`);
const warnOf = (error: unknown): void => warn((error as Error).message);

/** The environment that Terraform would have had without tfwalk. */
function userEnvironment({ changed, bin }: ShimConfig): NodeJS.ProcessEnv {
  const env = { ...process.env };
  for (const [name, [original, ours]] of Object.entries(changed)) {
    if ((env[name] ?? null) === ours) env[name] = original ?? undefined;
  }
  env.PATH = env.PATH?.split(path.delimiter)
    .filter((entry) => entry !== bin)
    .join(path.delimiter);
  return env;
}

/** Only what follows the shims on PATH: what precedes them may be a wrapper that has just called us. */
function realTool({ tool, bin }: ShimConfig): string {
  const entries = process.env.PATH?.split(path.delimiter) ?? [];
  const rest = entries.slice(entries.lastIndexOf(bin) + 1).join(path.delimiter);
  return (rest && which.sync(tool, { path: rest, nothrow: true })) || tool;
}

function createLog(spool: Spool, id: string, args: string[], userLog: UserLog | undefined): Marks | undefined {
  // Terragrunt and many scripts ask this first. It is no run.
  if (/^--?v(ersion)?$/.test(args[0] ?? "")) return undefined;
  try {
    const marks = spool.tracing ? spool.createLog(id, userLog) : undefined;
    // The guard may have had its last look just before the log was made.
    if (spool.tracing) return marks;
    spool.removeLog(id);
    return undefined;
  } catch {
    // The wrapped command has ended, or the disk is full.
    return undefined;
  }
}

export async function runShim(config: ShimConfig): Promise<never> {
  const stdio = inheritedStdio();
  const args = process.argv.slice(2);
  const env = userEnvironment(config);
  const spool = new Spool(config.spool);
  const id = `${Date.now()}-${process.pid}`;
  const userLog = userLogOf(env);
  const marks = createLog(spool, id, args, userLog);

  const childEnv = marks ? { ...env, ...logOverrides(env, spool.file(id, "log")) } : env;
  const child = supervise({ command: realTool(config), args, env: childEnv, stdio });
  process.on("uncaughtException", warnOf);
  marks?.set("writer", child.pid ?? 0);

  const killPassed = passOnKill(child);
  const announce = async (): Promise<void> => {
    const { describeStart, labelOf } = await import("./describe-start.ts");
    const start = describeStart(args, env, process.cwd(), config.root);
    spool.put(id, "start", { ...start, pid: process.pid, label: labelOf(args, start, config.root) });
  };
  // Before the start is announced: the log is removed once it has been traced.
  const copy = marks && userLog && { spool, id, marks, userLog, ended: child.exit, warn };
  const copier = copy && (await import("./user-log.ts").catch(warnOf));
  const chores = [
    killPassed,
    copy && copier?.copyUserLog(copy).catch(warnOf),
    marks && announce().then(async () => spool.put(id, "exit", await child.exit)),
  ];
  await Promise.allSettled(chores);
  const exit = await child.exit;
  if (exit.failure) process.stderr.write(`${exit.failure}\n`);
  exitLike(exit);
}
