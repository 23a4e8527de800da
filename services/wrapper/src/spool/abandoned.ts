// What is left by a tfwalk that was killed along with its guard, and the shims of a command that left a process behind.
import { existsSync, lstatSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { hostname, tmpdir, uptime } from "node:os";
import path from "node:path";
import { isAlive } from "@tfwalk/host/processes/table";
import { hasEnded } from "./claim.ts";
import { LogSpace } from "./log-space.ts";
import { FINISHED, Marks } from "./marks.ts";
import { namesIn, SHIMS_SUFFIX } from "./shim-directory.ts";
import { MEMORY, Spool } from "./spool.ts";

const NAME = new RegExp(`^(tfwalk-spool-(\\d+)-\\w{6})(${SHIMS_SUFFIX})?$`);

/** For a directory whose users cannot be seen from here, such as one of another machine. */
const IDLE_MS = 6 * 3_600_000;

function isOurs(directory: string): boolean {
  const stats = lstatSync(directory, { throwIfNoEntry: false });
  return !stats || (stats.isDirectory() && stats.uid === (process.getuid?.() ?? stats.uid));
}

const isUntouchedSince = (directory: string, atMs: number): boolean =>
  [".", ...namesIn(directory)].every((name) => lstatSync(path.join(directory, name)).mtimeMs < atMs);

async function isAbandoned({ directory, shims: { claim } }: Spool, pid: number, nowMs: number): Promise<boolean> {
  const ended = claim && (await hasEnded(claim, directory));
  if (ended !== undefined) return ended;
  if (claim?.host === hostname() && isUntouchedSince(directory, nowMs - uptime() * 1000)) return true;
  return !isAlive(pid) && isUntouchedSince(directory, nowMs - IDLE_MS);
}

/** A guard or a shim may still be copying the user's log from it, and then frees it too. */
function openUnlessCopied(spool: Spool, id: string): LogSpace[] {
  try {
    const marks = new Marks(spool.file(id, "marks"));
    const copied = marks.get("copied") === FINISHED;
    marks.close();
    return copied && lstatSync(spool.file(id, "log")).isFile() ? [new LogSpace(spool.file(id, "log"))] : [];
  } catch {
    return [];
  }
}

/** A Terraform that is still at work keeps its log open, which would go on growing with no name. */
async function removeAndSeal(spool: Spool): Promise<void> {
  const logs = spool.ids("log").flatMap((id) => openUnlessCopied(spool, id));
  spool.remove();
  await Promise.all(logs.map((log) => log.seal().finally(() => log.close())));
}

async function tidy(spool: Spool, pid: number, nowMs: number): Promise<void> {
  const { shims } = spool;
  if (!isOurs(spool.directory) || !isOurs(shims.directory)) return;
  if (existsSync(spool.directory)) {
    if (await isAbandoned(spool, pid, nowMs)) await removeAndSeal(spool);
  } else if (!(shims.isInUse() ?? !isUntouchedSince(shims.directory, nowMs - IDLE_MS))) {
    shims.remove();
  }
}

/** Removes those of this user. It never fails. */
export async function removeAbandonedSpools(nowMs = Date.now(), parents = [tmpdir(), MEMORY]): Promise<void> {
  for (const parent of parents) {
    const found = (await readdir(parent).catch(() => [])).map((name) => NAME.exec(name));
    for (const [name, pid] of new Map(found.flatMap((match) => (match ? [[match[1] ?? "", Number(match[2])]] : [])))) {
      // Another tfwalk may be removing it.
      await tidy(new Spool(path.resolve(parent, name)), pid, nowMs).catch(() => {});
    }
  }
}
