import { readFileSync, statSync } from "node:fs";
import which from "which";
import { MARK } from "./script.ts";

/** Far above any shim, and far below any Terraform. */
const MAX_SHIM_BYTES = 2 ** 16;

export const isShim = (file: string): boolean =>
  statSync(file).size < MAX_SHIM_BYTES && readFileSync(file, "utf8").split("\n")[1] === MARK;

/** The first of this name on PATH that is not a lasting shim. */
export const realProgram = (name: string): string | undefined =>
  which.sync(name, { all: true, nothrow: true })?.find((file) => !isShim(file));
