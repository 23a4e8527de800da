// The state of the TCP sockets that a process holds. Nothing is looked up, and no packet is seen.
import { SocketAddress } from "node:net";
import { endianness } from "node:os";
import type { ConnectionState } from "@tfwalk/model";
import { fieldIn, openFilesOf, readText } from "./proc.ts";

export interface Connection {
  state: ConnectionState;
  address: string;
  port: number;
  sinceUs: number;
}

type Row = Omit<Connection, "sinceUs"> & { table: string };

interface Socket {
  firstUs: number;
  /** Once it has been looked for: `null` if it is no outgoing TCP connection. */
  row?: Row | null;
  sinceUs: number;
}

const MAX_DESCRIPTORS = 512;
/** The kernel walks its whole table for each read, which takes milliseconds. So a socket must last before it is looked for. */
const LASTING_US = 400_000;
const READ_AGAIN_US = { afterTraffic: 1e6, otherwise: 5e6 };
const [ESTABLISHED, SYN_SENT, LISTEN] = ["01", "02", "0A"];

function addressOf(hex: string): string {
  const bytes = Buffer.from(hex, "hex");
  if (endianness() === "LE") bytes.swap32();
  if (bytes.length === 4) return bytes.join(".");
  const address = bytes.toString("hex").replace(/(.{4})(?!$)/g, "$1:");
  return new SocketAddress({ address, family: "ipv6" }).address.replace(/^::ffff:(?=\d+\.)/, "");
}

/** Of the wanted sockets, by inode, those that this side opened. */
export function connectionsIn(text: string, wanted: Set<string>): Map<string, Omit<Row, "table">> {
  const rows = text.split("\n").map((line) => line.trim().split(/\s+/));
  const portOf = (end = "") => end.slice(end.indexOf(":") + 1);
  const listening = new Set(rows.flatMap(([, local, , state]) => (state === LISTEN ? portOf(local) : [])));
  const found = new Map<string, Omit<Row, "table">>();
  for (const { 1: local, 2: remote = "", 3: code, 9: inode = "", 13: acknowledgeIn } of rows) {
    if (!wanted.has(inode) || listening.has(portOf(local)) || (code !== ESTABLISHED && code !== SYN_SENT)) continue;
    // The kernel sets its delay for acknowledgements when the first data arrives.
    const state = code === SYN_SENT ? "connecting" : acknowledgeIn === "0" ? "unanswered" : "open";
    found.set(inode, {
      state,
      address: addressOf(remote.split(":")[0] ?? ""),
      port: Number.parseInt(portOf(remote), 16),
    });
  }
  return found;
}

/** One process's. `tables` holds what this sample has already read. */
export class Sockets {
  readonly #pid: number;
  #sockets = new Map<string, Socket>();
  #readAtUs = 0;
  #traffic = 0;

  constructor(pid: number) {
    this.#pid = pid;
  }

  read(nowUs: number, tables: Map<string, string>): Connection[] {
    const inodes = openFilesOf(this.#pid, MAX_DESCRIPTORS).flatMap(
      (file) => /^socket:\[(\d+)\]$/.exec(file)?.[1] ?? [],
    );
    this.#sockets = new Map(
      inodes.map((inode) => [inode, this.#sockets.get(inode) ?? { firstUs: nowUs, sinceUs: nowUs }]),
    );
    const all = [...this.#sockets];
    const waiting = all.filter(([, { row }]) => row && row.state !== "open");
    const fresh = all.filter(([, { row, firstUs }]) => row === undefined && nowUs - firstUs >= LASTING_US);
    const due = [...fresh, ...(waiting.length > 0 && this.#mayHaveChanged(nowUs) ? waiting : [])];
    if (due.length > 0) this.#lookUp(new Map(due), nowUs, tables);
    return all.flatMap(([, { row, sinceUs }]) =>
      row ? { state: row.state, address: row.address, port: row.port, sinceUs } : [],
    );
  }

  /** A Go program writes once it is connected, and reads once it is answered. Others' calls may not be counted. */
  #mayHaveChanged(nowUs: number): boolean {
    if (nowUs - this.#readAtUs < READ_AGAIN_US.afterTraffic) return false;
    const counts = readText(`/proc/${this.#pid}/io`);
    const [before, traffic] = [this.#traffic, (fieldIn(counts, "rchar") ?? 0) + (fieldIn(counts, "wchar") ?? 0)];
    this.#traffic = traffic;
    return traffic !== before || nowUs - this.#readAtUs >= READ_AGAIN_US.otherwise;
  }

  #lookUp(due: Map<string, Socket>, nowUs: number, tables: Map<string, string>): void {
    this.#readAtUs = nowUs;
    for (const table of ["tcp", "tcp6"]) {
      if (![...due.values()].some(({ row }) => !row || row.table === table)) continue;
      const text = tables.get(table) ?? readText(`/proc/${this.#pid}/net/${table}`) ?? "";
      tables.set(table, text);
      for (const [inode, row] of connectionsIn(text, new Set(due.keys()))) {
        const socket = due.get(inode) as Socket;
        if (socket.row && socket.row.state !== row.state) socket.sinceUs = nowUs;
        socket.row = { ...row, table };
        due.delete(inode);
      }
    }
    for (const socket of due.values()) socket.row = null;
  }
}
