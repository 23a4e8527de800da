// File systems of a few megabytes, in a mount namespace that needs no privilege.
import { once } from "node:events";
import { appendFileSync, mkdirSync, statfsSync } from "node:fs";
import path from "node:path";
import { execa, execaSync } from "execa";
import { describe, it, onTestFinished } from "vitest";
import { isolatedEnv, scratchDirectory, tfwalkCommand } from "./workspace.ts";

/** A suite that needs such a namespace, which macOS, most containers and some distributions do not give. */
export function describeOnSmallDisks(title, body) {
  const probe = "mount -t tmpfs tmpfs /dev/shm && command -v nsenter fallocate";
  if (!execaSync("unshare", ["-rm", "sh", "-c", probe], { reject: false }).failed) return describe(title, body);
  it(title, ({ skip, task }) => {
    task.meta.missingPrograms = ["a mount namespace (unshare -rm)"];
    skip();
  });
}

/**
 * Mounts a tmpfs of each size, in MiB, by its name in a scratch directory, and one over /dev/shm.
 * `at` is a path for what runs inside, and `seen` is the same file for the test.
 */
export async function smallDisks({ shm = 1, ...sizes }) {
  const root = scratchDirectory();
  const at = (name) => path.resolve(root, name);
  for (const name of Object.keys(sizes)) mkdirSync(at(name));
  const mounts = Object.entries({ ...sizes, "/dev/shm": shm }).map(
    ([name, size]) => `mount -t tmpfs -o size=${size}m tmpfs '${at(name)}'`,
  );
  const holder = execa("unshare", ["-rm", "sh", "-ec", `${mounts.join("; ")}; echo; exec cat`], { reject: false });
  onTestFinished(() => void holder.stdin.end());
  await Promise.race([once(holder.stdout, "data"), holder.then(({ stderr }) => Promise.reject(new Error(stderr)))]);

  const seen = (name) => `/proc/${holder.pid}/root${at(name)}`;
  const freeBytes = (name) => statfsSync(seen(name)).bavail * statfsSync(seen(name)).bsize;
  const enter = ["-U", "-m", "--preserve-credentials", "-t", `${holder.pid}`];
  return {
    root,
    at,
    seen,
    freeBytes,
    /** Something else takes all of the disk but this. */
    fill: (name, leaveBytes = 0) =>
      appendFileSync(path.join(seen(name), "filler"), Buffer.alloc(Math.max(0, freeBytes(name) - leaveBytes))),
    /** The process has tfwalk's own pid. */
    tfwalk: (args, { cwd = ".", env = {}, ...options } = {}) =>
      execa("nsenter", [...enter, "env", "-C", at(cwd), ...tfwalkCommand, ...args], {
        env: isolatedEnv(root, env),
        extendEnv: false,
        reject: false,
        ...options,
      }),
  };
}
