import type { ChildProcess } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { argumentsOf, type ProcessRow, processTable } from "@tfwalk/host/processes/table";
import { Witness } from "./witness.ts";

/** Unhandled, each would end this process and leave the child behind. SIGUSR1 would open Node's debugger. */
const RELAYED_SIGNALS: NodeJS.Signals[] =
  process.platform === "win32"
    ? ["SIGINT", "SIGBREAK", "SIGHUP"]
    : ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGALRM"];

/** `timeout` and `npm` signal both the pid and the group. Within this time the two count as one. */
const SAME_SIGNAL_MS = 200;

/** Up to 1.0, Terraform starts a copy of itself to do the work, and the first process ignores SIGINT. */
function workerOf(child: ProcessRow, table: ProcessRow[]): number | undefined {
  if (!child.name.startsWith("terraform")) return undefined;
  const copies = table.filter((row) => row.parent === child.pid && row.name === child.name);
  return copies.find((row) => argumentsOf(row.pid) === argumentsOf(child.pid))?.pid;
}

/**
 * Gives a child in this process group each signal exactly once. One that was sent to the group, as Ctrl-C is, has
 * reached it already, and Terraform takes a second as an order to stop without saving its state.
 */
export class SignalRelay {
  /** Whether the child has been asked to stop. */
  interrupted = false;
  /** Set once it has started, which must be after this is made, or an early signal would end us and not it. */
  child: ChildProcess | undefined;

  readonly #witness: Witness | undefined;

  constructor(commandLine: string) {
    // A Windows console gives its signals to every process, and there is no other way to send one.
    this.#witness = process.platform === "win32" ? undefined : new Witness(commandLine);
    for (const signal of RELAYED_SIGNALS) process.on(signal, () => void this.#relay(signal).catch(() => {}));
  }

  /** The handlers stay, so that a late signal does not end this process with work undone. */
  stop(): void {
    this.child = undefined;
    this.#witness?.dismiss();
  }

  async #relay(signal: NodeJS.Signals): Promise<void> {
    if (!this.child) return;
    this.interrupted ||= signal === "SIGINT" || signal === "SIGTERM";
    if (!this.#witness) return;
    const sinceMs = performance.now() - SAME_SIGNAL_MS;
    await sleep(SAME_SIGNAL_MS);
    const sentToGroup = await this.#witness.saw(signal, sinceMs);
    const pid = this.child?.pid;
    if (pid === undefined) return;

    const table = processTable();
    const child = table.find((row) => row.pid === pid);
    const leftOurGroup = child !== undefined && child.group === pid;
    if (sentToGroup && !leftOurGroup) return;
    process.kill((child && workerOf(child, table)) ?? pid, signal);
  }
}
