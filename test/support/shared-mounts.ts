// One directory that is mounted twice, as NFS shares one: the mounts have no locks, pages or attributes in common.
import { mkdirSync, statSync } from "node:fs";
import path from "node:path";
import { execa, execaSync } from "execa";
import { it, onTestFinished } from "vitest";
import { describeWith, program } from "./programs.ts";
import { until } from "./server-process.ts";
import { scratchDirectory } from "./workspace.ts";

/** A suite that needs bindfs, and FUSE for it, which most containers do not give. No installer can add that. */
export function describeOnSharedMounts(title, body) {
  describeWith(["bindfs"], title, () => {
    const probe = 'd=$(mktemp -d); "$0" --no-allow-other "$d" "$d" && fusermount -u "$d"; s=$?; rmdir "$d"; exit $s';
    if (!execaSync("sh", ["-c", probe, program("bindfs")], { reject: false }).failed) return body();
    it("needs FUSE", ({ skip, task }) => {
      task.meta.missingPrograms = ["FUSE (/dev/fuse)"];
      skip();
    });
  });
}

/** `server` is the directory itself. They are unmounted when the test ends, after what it starts later has ended. */
export async function sharedMounts(flags = []) {
  const root = scratchDirectory();
  const [server, one, other] = ["server", "one", "other"].map((name) => path.join(root, name));
  mkdirSync(server);
  for (const mount of [one, other]) {
    mkdirSync(mount);
    const daemon = execa(program("bindfs"), ["-f", "--no-allow-other", ...flags, server, mount], { reject: false });
    onTestFinished(async () => {
      // On this signal it unmounts, whatever is still open.
      daemon.kill("SIGTERM");
      await daemon;
    });
    await until("bindfs to mount", () => statSync(mount).dev !== statSync(root).dev);
  }
  return { root, server, one, other };
}
