import { type ChildProcess, spawn } from "node:child_process";
import path from "node:path";
import { internalArguments } from "@tfwalk/host/self";
import which from "which";

const MAX_NAME_LENGTH = 4096;

const ECHO_PROGRAMS: [string, ...string[]][] = [
  ["cat"],
  // For images with no shell tools.
  [process.execPath, ...internalArguments("echo")],
];

/**
 * Node cannot see whether a signal was sent to its pid or to its whole process group. An idle `cat` in the same group
 * can: it dies of the second kind only. It is listed with the child's command line, so that it also dies of a signal
 * to every process that matches one, as from `pkill -f terraform`.
 */
export class Witness {
  readonly #diedAtMs = new Map<NodeJS.Signals, number>();
  readonly #name: string;
  #asking: (() => void)[] = [];
  #process: ChildProcess | undefined;
  #dismissed = false;

  constructor(commandLine: string) {
    this.#name = commandLine.slice(0, MAX_NAME_LENGTH);
    this.#start();
  }

  /** Whether the group has had this signal since the time given, by `performance.now()`. */
  async saw(signal: NodeJS.Signals, sinceMs: number): Promise<boolean> {
    // On a busy machine it may not have run since the signal. It cannot echo with a fatal one pending.
    await new Promise<void>((resolve) => {
      if (!this.#process) return resolve();
      this.#asking.push(resolve);
      this.#process.stdin?.write("?");
    });
    return (this.#diedAtMs.get(signal) ?? Number.NEGATIVE_INFINITY) >= sinceMs;
  }

  dismiss(): void {
    this.#dismissed = true;
    this.#process?.stdin?.end();
  }

  #start(): void {
    for (const [name, ...args] of ECHO_PROGRAMS) {
      const program = which.sync(name, { nothrow: true });
      if (!program) continue;
      // In the root directory, so that SIGQUIT leaves no core file among the user's.
      const child = spawn(path.resolve(program), args, {
        // BusyBox learns what to be from the end of its name.
        argv0: `${this.#name} ${path.resolve(program)}`,
        cwd: "/",
        env: {},
        stdio: ["pipe", "pipe", "ignore"],
      });
      child.on("error", () => {});
      if (child.pid === undefined) continue;
      this.#process = child;
      child.stdin.on("error", () => {});
      child.stdout.on("data", () => this.#answer());
      child.on("exit", (_code, signal) => {
        this.#process = undefined;
        if (signal) this.#diedAtMs.set(signal, performance.now());
        this.#answer();
        if (signal && !this.#dismissed) this.#restart();
      });
      return;
    }
  }

  #restart(): void {
    try {
      this.#start();
    } catch {
      // Out of memory or processes. Later signals are then all taken as sent to this pid.
    }
  }

  #answer(): void {
    for (const resolve of this.#asking.splice(0)) resolve();
  }
}
