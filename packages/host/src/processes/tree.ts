// A Terraform and its descendants, as one sample finds them.
import type { Naming } from "./naming.ts";
import type { Memory } from "./proc.ts";

export interface Descendant extends Naming, Memory {
  pid: number;
  /** It is known a moment after the sample that first finds the process. */
  script?: string;
  /** Absent for Terraform itself. */
  parent?: Descendant;
  sinceUs: number;
  cpuMs: number;
  /** Of the descendants that it has waited for. */
  reapedCpuMs: number;
  waitedMs: number;
}

export interface ProcessTree {
  /** Each comes after its parent, and is the same object from sample to sample. Empty once Terraform has ended. */
  read(): Promise<Descendant[]>;
  /** Whether it is still there, where that is quick to tell. */
  has?(process: Pick<Descendant, "pid">): boolean;
}

/** Those nearest to Terraform are kept. */
export const MAX_PROCESSES = 2000;

const PROVIDER = /^terraform-provider-([A-Za-z\d-]+)/;

/** Up to 1.0 Terraform runs itself again to catch its own panics, and up to 0.14 as a provisioner. */
export function isTerraformItself({ parent, file, args }: Descendant): boolean {
  if (!parent) return true;
  const isHelper = args[0] === "internal-plugin" || args.join() === parent.args.join();
  return file === parent.file && isHelper && isTerraformItself(parent);
}

/** The type of the provider that this is, if Terraform started it as one. */
export const providerIn = ({ program, parent }: Descendant): string | undefined =>
  parent && program.startsWith("terraform-") && isTerraformItself(parent) ? PROVIDER.exec(program)?.[1] : undefined;

/** The type of the provider that this is, or is under. */
export function providerOver(process: Descendant): string | undefined {
  let outer: Descendant | undefined = process;
  while (outer && !providerIn(outer)) outer = outer.parent;
  return outer && providerIn(outer);
}

/** A provider's name leaves its version out, so that it is the same from run to run. */
export function nameOf(process: Descendant): string {
  const provider = providerIn(process);
  return provider ? `terraform-provider-${provider}` : process.program;
}
