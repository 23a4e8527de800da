// Linux's files about one process. It may end, or belong to another user, at any read: then there is nothing.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";

/** Linux reports times in these, whatever its own tick is. */
const TICK_MS = 10;

export function orNothing<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export const readText = (file: string): string | undefined => orNothing(() => readFileSync(file, "utf8"));
const entriesOf = (directory: string): string[] => orNothing(() => readdirSync(directory)) ?? [];

/** The number after a name at the start of a line. */
export function fieldIn(text: string | undefined, name: string): number | undefined {
  const value = new RegExp(`^${name}:?\\s+(\\d+)`, "m").exec(text ?? "")?.[1];
  return value === undefined ? undefined : Number(value);
}

export interface Stat {
  /** The first 15 bytes of its name, which it can set to anything. */
  command: string;
  ended: boolean;
  parent: number;
  group: number;
  cpuMs: number;
  /** Of the descendants that it has waited for. */
  reapedCpuMs: number;
  /** Since the machine started. */
  startTick: number;
  residentPages: number;
  /** Where its stack begins, which moves when it becomes another program. */
  stack: number;
}

export function statOf(pid: number | "self"): Stat | undefined {
  const text = readText(`/proc/${pid}/stat`);
  if (!text) return undefined;
  // The name may hold spaces and brackets.
  const close = text.lastIndexOf(")");
  const fields = text.slice(close + 2).split(" ", 26);
  const at = (index: number) => Number(fields[index]);
  return {
    command: text.slice(text.indexOf("(") + 1, close),
    ended: fields[0] === "Z" || fields[0] === "X",
    parent: at(1),
    group: at(2),
    cpuMs: (at(11) + at(12)) * TICK_MS,
    reapedCpuMs: (at(13) + at(14)) * TICK_MS,
    startTick: at(19),
    residentPages: at(21),
    stack: at(25),
  };
}

const ofThreads = (pid: number, file: string): string[] =>
  entriesOf(`/proc/${pid}/task`).map((thread) => readText(`/proc/${pid}/task/${thread}/${file}`) ?? "");

/** Each thread lists only those that it started. */
export const childrenOf = (pid: number): number[] =>
  ofThreads(pid, "children").flatMap((list) => list.match(/\d+/g)?.map(Number) ?? []);

/** How long its threads have been ready to run with no core to run on. */
export const waitedMsOf = (pid: number): number =>
  ofThreads(pid, "schedstat").reduce((total, line) => total + Number(line.split(" ")[1] ?? 0) / 1e6, 0);

export interface Memory {
  privateBytes: number;
  /** Mostly its program's file, which every process of that program shares. */
  fileBytes: number;
  peakBytes: number;
}

export function memoryOf(pid: number): Memory {
  const status = readText(`/proc/${pid}/status`);
  const bytes = (name: string) => (fieldIn(status, name) ?? 0) * 1024;
  const fileBytes = bytes("RssFile");
  return { privateBytes: bytes("VmRSS") - fileBytes, fileBytes, peakBytes: bytes("VmHWM") };
}

/** What its lowest descriptors lead to. They are listed as text, with 10 before 3. */
export const openFilesOf = (pid: number, most: number): string[] =>
  entriesOf(`/proc/${pid}/fd`)
    .sort((a, b) => Number(a) - Number(b))
    .slice(0, most)
    .flatMap((descriptor) => orNothing(() => readlinkSync(`/proc/${pid}/fd/${descriptor}`)) ?? []);

/** It changes whenever any process or thread is made. */
export const lastPid = (): string | undefined => readText("/proc/loadavg")?.split(" ")[4];

/** When the machine started, by `performance.now()`. A pause between the two readings only makes it seem later. */
let bootMs = Number.POSITIVE_INFINITY;

export function ageMsOf({ startTick }: Stat): number {
  const uptimeMs = Number.parseFloat(readText("/proc/uptime") ?? "0") * 1000;
  bootMs = Math.min(bootMs, performance.now() - uptimeMs);
  return performance.now() - bootMs - startTick * TICK_MS;
}
