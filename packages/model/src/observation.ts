// What the wrapper sees of Terraform's processes. It travels among a run's events, so the same rule holds: add kinds
// and optional fields, and change none. Times are microseconds since the Unix epoch.

/** `connecting` is still in the handshake. `unanswered` was made, and nothing has ever come back on it. */
export type ConnectionState = "connecting" | "unanswered" | "open";

export interface Machine {
  /** Those that Terraform may use: a fraction, under some quotas. */
  cores: number;
  /** A control group's quota sets them. */
  quota?: true;
  memoryLimitBytes?: number;
  /** `GOGC` or `GOMEMLIMIT` is set. */
  tunesGc?: true;
  /** Kills for memory are counted, so that to hear of none means that there was none. */
  countsKills?: true;
  /** This system shows no connections, scripts, limits or kills for memory. */
  partial?: true;
}

export type Observation =
  | ({ kind: "machine" } & Machine)
  /** All the processes, over the `durationMs` before `atUs`. `name` used the most processor time. */
  | {
      kind: "usage";
      atUs: number;
      durationMs: number;
      cpuMs: number;
      /** How long their threads were ready to run and had no core. */
      waitedMs: number;
      /** They wanted more of the processor than they got. */
      bound?: true;
      memoryBytes?: number;
      /** Without the pages of files, which the kernel can drop. This is what must fit a limit. */
      privateBytes?: number;
      name?: string;
    }
  /** All the processes of one name, over the whole run. */
  | { kind: "process_usage"; name: string; provider?: string; cpuMs: number; peakMemoryBytes: number }
  /** A child of Terraform, of a provider, or of the child `parent`. It comes again if it becomes another program. */
  | {
      kind: "process";
      id: string;
      /** Which sample first saw it. */
      sample: number;
      name: string;
      script?: string;
      parent?: string;
      provider?: string;
      sinceUs: number;
    }
  /** It was there at `seenUs`, and gone at `atUs`. Its `cpuMs` includes that of its own children. */
  | { kind: "process_end"; id: string; seenUs: number; atUs: number; cpuMs: number }
  /** The process `name` has had such a connection since `sinceUs`. With `atUs`, that is over. */
  | {
      kind: "connection";
      state: ConnectionState;
      address: string;
      port: number;
      name: string;
      provider?: string;
      /** The `id` of the outermost child that the process is, or is under. */
      child?: string;
      sinceUs: number;
      atUs?: number;
    }
  /** The kernel killed a process for want of memory. It does not say which. */
  | { kind: "memory_kill"; atUs: number };

export type ObservationOf<Kind extends Observation["kind"]> = Extract<Observation, { kind: Kind }>;

/** A connection that is never made, or is made and not answered. */
export interface StuckConnection {
  on: "connecting" | "unanswered";
  address: string;
  port: number;
}

/** A child that is running. The `connection` may be that of a process under it. */
export interface Command {
  name: string;
  connection?: StuckConnection;
}

/** What open work is waiting for. It is `inferred` where other work may be the one that waits. */
export type Wait = { inferred?: true } & (
  | ({ on: "process" } & Command)
  /** One of these, and nothing tells which. */
  | { on: "processes"; candidates: Command[] }
  | StuckConnection
  /** The run has all the cores that it may, or others have them. `name` uses most. */
  | { on: "processor"; name?: string }
);

/** The kernel only counts its kills, and the count is read a while after. So a kill must come with a death. */
export const isAtMemoryKill = (killsUs: readonly number[], timeUs: number): boolean =>
  killsUs.some((killUs) => Math.abs(killUs - timeUs) <= 3e6);

/** The provider whose data sources each run a program, and wait for no other's. */
export const RUNS_PROGRAMS = "external";

export const isShell = (name: string): boolean => /^(?:a|ba|da|k|mk|z|fi)?sh$/.test(name);

/** A program that is there to run another, whose name says more. */
export const isLauncher = (name: string): boolean =>
  isShell(name) || /^(?:timeout|time|flock|xargs|sudo|doas|su|runuser)$/.test(name);

export const formatPeer = (address: string, port: number): string =>
  `${address.includes(":") ? `[${address}]` : address}:${port}`;

const MAX_ALTERNATIVES = 4;

/** Such as "a.sh, b.sh or c.sh". */
export function alternatives(names: string[]): string {
  const more = names.length - MAX_ALTERNATIVES + 1;
  const shown = more > 1 ? [...names.slice(0, -more), `one of ${more} others`] : names;
  return [shown.slice(0, -1).join(", "), shown.at(-1)].filter(Boolean).join(" or ");
}

const describeConnection = ({ on, address, port }: StuckConnection): string =>
  on === "connecting"
    ? `cannot connect to ${formatPeer(address, port)}`
    : `connected to ${formatPeer(address, port)} with no answer`;

const describeCommand = ({ name, connection }: Command): string =>
  connection ? `${name} (${describeConnection(connection)})` : name;

/** Such as "waiting for get-token.sh". */
export function describeWait(wait: Wait): string {
  const maybe = wait.inferred ? "probably " : "";
  if (wait.on === "process") return `${maybe}waiting for ${describeCommand(wait)}`;
  if (wait.on === "processes") return `${maybe}waiting for ${alternatives(wait.candidates.map(describeCommand))}`;
  if (wait.on === "processor")
    return `the run is short of processor time${wait.name ? `, most of it used by ${wait.name}` : ""}`;
  return maybe + describeConnection(wait);
}
