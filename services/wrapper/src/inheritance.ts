// What a child would have inherited from the shell, had Node not come between them.
import { closeSync, constants, fstatSync, lstatSync, openSync, readdirSync, type Stats } from "node:fs";
import { isatty } from "node:tty";

/** Node's spawn makes a list this long. A descriptor beyond it is inherited anyway: Node closes only a low run. */
const MAX_DESCRIPTOR = 255;

function openDescriptors(): Map<number, Stats> {
  const open = new Map<number, Stats>();
  for (const descriptor of readdirSync("/dev/fd").map(Number)) {
    try {
      if (descriptor <= MAX_DESCRIPTOR) open.set(descriptor, fstatSync(descriptor));
    } catch {
      // The one that listed the directory.
    }
  }
  return open;
}

/**
 * Node's own epoll and event descriptors have no file type. Its kqueue on macOS passes for a pipe, but unlike any real
 * one has no permissions. A child does not inherit a kqueue, and naming one would stop it from starting.
 */
const isAnonymous = (stats: Stats): boolean =>
  (stats.mode & constants.S_IFMT) === 0 || (stats.isFIFO() && (stats.mode & 0o777) === 0);

/** Node's own pipes have both their ends here. A link in /dev/fd has the mode in which its file was opened. */
function isOwnPipe(stats: Stats, open: Map<number, Stats>): boolean {
  if (!stats.isFIFO()) return false;
  const ends = [...open].filter(([, other]) => other.ino === stats.ino && other.dev === stats.dev);
  try {
    return new Set(ends.map(([descriptor]) => lstatSync(`/dev/fd/${descriptor}`).mode)).size > 1;
  } catch {
    // What /dev/fd lists and cannot describe is no file that a shell passed on.
    return true;
  }
}

function inheritedStdio(): ("inherit" | "ignore" | number)[] {
  const stdio: ReturnType<typeof inheritedStdio> = ["inherit", "inherit", "inherit"];
  try {
    const open = new Map([...openDescriptors()].filter(([, stats]) => !isAnonymous(stats)));
    for (const [descriptor, stats] of open) {
      if (descriptor <= 2 || isOwnPipe(stats, open)) continue;
      while (stdio.length <= descriptor) stdio.push("ignore");
      stdio[descriptor] = descriptor;
    }
  } catch {
    // There is no /dev/fd, so nothing could have been named by it.
  }
  return stdio;
}

/**
 * The `stdio` that passes on every descriptor that this process was given, such as those of `-var-file=<(…)` and
 * `3>&1`. The entry point loads this before anything is opened: the first use of `process.stdout` can copy its
 * descriptor, and a copy that a provisioner's background job inherits would keep the caller waiting.
 */
export const INHERITED_STDIO = inheritedStdio();

/**
 * Node forgets at its start that SIGHUP was being ignored, so `nohup` must be told by its other mark: there is a
 * terminal, and no standard stream is on it.
 */
export function looksLikeNohup(): boolean {
  if (process.platform === "win32" || [0, 1, 2].some(isatty)) return false;
  try {
    closeSync(openSync("/dev/tty", "r"));
    return true;
  } catch {
    return false;
  }
}
