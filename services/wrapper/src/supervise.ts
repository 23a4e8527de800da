import { constants } from "node:os";
import { statOf } from "@tfwalk/host/processes/proc";
import which from "which";
import { looksLikeNohup } from "./inheritance.ts";
import { SignalRelay } from "./signal-relay.ts";
import { type Launch, spawnExactly } from "./spawn-exactly.ts";

export interface Exit {
  code?: number;
  signal?: NodeJS.Signals;
  interrupted: boolean;
  atMs: number;
  /** By it and all that it waited for, where the system tells. */
  used?: { cpuMs: number; sinceMs: number };
  /** Why it never started. */
  failure?: string;
}

export interface Supervised {
  pid: number | undefined;
  exit: Promise<Exit>;
}

/** As a shell would report it. */
function failedToStart(command: string, error: NodeJS.ErrnoException): Exit {
  const missing = error.code === "ENOENT";
  const reason = missing ? "command not found" : error.code === "EACCES" ? "permission denied" : error.message;
  return { code: missing ? 127 : 126, interrupted: false, atMs: Date.now(), failure: `${command}: ${reason}` };
}

/** Starts a child on this process's terminal and in its process group, and relays signals to it. */
export function supervise(launch: Launch): Supervised {
  const { command, args } = launch;
  // Node's first use of these makes a pipe non-blocking for all who share it, and the child would then lose output
  // to EAGAIN. Starting the child makes it blocking again, so that first use must come now.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

  const relay = new SignalRelay([command, ...args].join(" "));
  const nohup = looksLikeNohup() && which.sync("nohup", { nothrow: true });
  const exit = new Promise<Exit>((resolve, reject) => {
    const [sinceMs, earlierCpuMs] = [Date.now(), statOf("self")?.reapedCpuMs ?? 0];
    const child = spawnExactly(
      nohup ? { ...launch, command: nohup, argv0: nohup, args: ["--", command, ...args] } : launch,
    );
    relay.child = child;
    child.on("error", reject);
    child.on("exit", (code, signal) => {
      const cpuMs = statOf("self")?.reapedCpuMs;
      resolve({
        code: code ?? undefined,
        signal: signal ?? undefined,
        interrupted: relay.interrupted,
        atMs: Date.now(),
        used: cpuMs === undefined ? undefined : { cpuMs: cpuMs - earlierCpuMs, sinceMs },
      });
    });
  });
  return {
    pid: relay.child?.pid,
    exit: exit.catch((error) => failedToStart(command, error)).finally(() => relay.stop()),
  };
}

/** Ends this process as the child ended. A shell stops a loop for a death by SIGINT, but not for exit code 130. */
export function exitLike({ code, signal }: Exit, exit: (code?: number) => never = process.exit): never {
  // These leave a core file, which would be of this process and might replace the child's.
  const dumpsCore = /^SIG(QUIT|ABRT|SEGV|BUS|ILL|FPE|TRAP|SYS|XCPU)$/.test(signal ?? "");
  if (signal && !dumpsCore) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
  return exit(signal ? 128 + constants.signals[signal] : code);
}
