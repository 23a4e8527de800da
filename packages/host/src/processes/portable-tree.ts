// Where there is no /proc: names, processor time and memory, from `ps`.
import pidusage from "pidusage";
import { processTable } from "./table.ts";
import { type Descendant, MAX_PROCESSES, type ProcessTree } from "./tree.ts";

export class PortableTree implements ProcessTree {
  readonly #root: number;
  #known = new Map<number, Descendant>();

  constructor(root: number) {
    this.#root = root;
  }

  async read(): Promise<Descendant[]> {
    const table = processTable();
    const rows = table.filter(({ pid }) => pid === this.#root);
    for (const row of rows)
      if (rows.length < MAX_PROCESSES) rows.push(...table.filter(({ parent }) => parent === row.pid));
    const pids = rows.map(({ pid }) => pid);
    const figures: Record<number, pidusage.Status | undefined> = await pidusage(pids, { usePs: true }).catch(
      () => ({}),
    );
    const known = new Map<number, Descendant>();
    for (const { pid, parent, name } of rows) {
      const { ctime, memory = 0, elapsed = 0 } = figures[pid] ?? {};
      if (ctime === undefined || (pid !== this.#root && !known.has(parent))) continue;
      const sinceUs = (Date.now() - elapsed) * 1000;
      const process = this.#known.get(pid) ?? {
        pid,
        parent: known.get(parent),
        sinceUs,
        reapedCpuMs: 0,
        waitedMs: 0,
        fileBytes: 0,
        args: [],
      };
      known.set(
        pid,
        Object.assign(process, { program: name, file: name, cpuMs: ctime, privateBytes: memory, peakBytes: memory }),
      );
    }
    this.#known = known;
    return [...known.values()];
  }
}
