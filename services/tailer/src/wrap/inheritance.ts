// What a child would have inherited from the shell, had Node not come between them.
import { closeSync, fstatSync, openSync, readdirSync, type Stats } from "node:fs";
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
 * The `stdio` that passes on every descriptor that this process was given, such as those of `-var-file=<(…)` and
 * `3>&1`. Call it before opening anything.
 */
export function inheritedStdio(): ("inherit" | "ignore" | number)[] {
  const stdio: ReturnType<typeof inheritedStdio> = ["inherit", "inherit", "inherit"];
  let open: Map<number, Stats>;
  try {
    open = openDescriptors();
  } catch {
    return stdio;
  }
  for (const [descriptor, stats] of open) {
    if (descriptor <= 2) continue;
    const sharers = [...open].filter(([, other]) => other.ino === stats.ino && other.dev === stats.dev);
    // Node's own pipes have both their ends here.
    const givenPipe = stats.isFIFO() && (sharers.length === 1 || sharers.some(([other]) => other <= 2));
    const anonymous = (stats.mode & 0o170000) === 0;
    if (anonymous || (stats.isFIFO() && !givenPipe)) continue;
    while (stdio.length <= descriptor) stdio.push("ignore");
    stdio[descriptor] = descriptor;
  }
  return stdio;
}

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
