// Whether the tfwalk of a spool still lives. Its pid cannot say: that may have been given to another process, or
// belong to another container with the same TMPDIR. A socket that it listens on can, and ends with it however it ends.
import { closeSync, lstatSync, openSync, readFileSync, readlinkSync } from "node:fs";
import { connect, createServer } from "node:net";
import { hostname } from "node:os";
import { isAlive, startOf } from "@tfwalk/host/processes/table";

/** Hidden from Terragrunt, which copies a unit that may have TMPDIR inside it. */
const SOCKET = ".alive";

/** Who made a spool. All but the first two are known on Linux only. */
export interface SpoolClaim {
  pid: number;
  host: string;
  boot?: string;
  pidNamespace?: string;
  startTick?: number;
  /** The device and inode of its socket. Through another mount of a shared disk, it would seem to be dead. */
  socket?: string;
}

function ifReadable<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const here = (): Pick<SpoolClaim, "host" | "boot" | "pidNamespace"> => ({
  host: hostname(),
  boot: ifReadable(() => readFileSync("/proc/sys/kernel/random/boot_id", "utf8")),
  pidNamespace: ifReadable(() => readlinkSync("/proc/self/ns/pid")),
});

function socketIn(directory: string): string | undefined {
  const stats = lstatSync(`${directory}/${SOCKET}`, { throwIfNoEntry: false });
  return stats && `${stats.dev}:${stats.ino}`;
}

/** The path of a socket may have only 107 bytes, so it goes through a descriptor. `use` must not keep it. */
function atSocket<Result>(directory: string, use: (socket: string) => Result): Result {
  const descriptor = openSync(directory, "r");
  try {
    return use(`/proc/self/fd/${descriptor}/${SOCKET}`);
  } finally {
    closeSync(descriptor);
  }
}

/** The claim holds for as long as this process lives. */
export function claimSpool(directory: string): SpoolClaim {
  const server = createServer((socket) => socket.destroy()).on("error", () => {});
  if (process.platform === "linux") atSocket(directory, (path) => server.listen({ path, exclusive: true }).unref());
  const socket = server.listening ? socketIn(directory) : undefined;
  return { ...here(), pid: process.pid, startTick: startOf("self"), socket };
}

const isSameMachine = ({ boot, host }: SpoolClaim): boolean => boot === here().boot && (!!boot || host === here().host);

/** Whether the processes that its tfwalk started can be seen from this one. */
export const isInSight = (claim: SpoolClaim): boolean =>
  isSameMachine(claim) && claim.pidNamespace === here().pidNamespace;

/** Undefined where that cannot be told from here. */
export async function hasEnded(claim: SpoolClaim, directory: string): Promise<boolean | undefined> {
  if (claim.socket && isSameMachine(claim) && claim.socket === socketIn(directory)) {
    const socket = atSocket(directory, (path) => connect(path));
    return new Promise((resolve) => {
      socket.on("error", ({ code }: NodeJS.ErrnoException) => resolve(code === "ECONNREFUSED"));
      socket.on("connect", () => {
        socket.destroy();
        resolve(false);
      });
    });
  }
  if (!isInSight(claim)) return undefined;
  return !isAlive(claim.pid) || (startOf(claim.pid) ?? claim.startTick) !== claim.startTick;
}
