import { setFlagsFromString } from "node:v8";

/** About where compiling begins to pay. A plan of 500 resources logs half of this. */
const OPTIMISE_FROM_BYTES = 32 * 2 ** 20;

/**
 * V8's optimising compiler works in threads of its own, on the cores that Terraform wants, and for a short log that is
 * more than it saves: `npm run bench -- flags` measures that. So it waits until this many bytes have been
 * read. Call it late: while a flag is set, Node compiles anew each of its own modules that is loaded.
 */
export function putOffOptimiser(): (bytesRead: number) => void {
  let total = 0;
  setFlagsFromString("--no-turbofan");
  return (bytesRead) => {
    if (total < OPTIMISE_FROM_BYTES && total + bytesRead >= OPTIMISE_FROM_BYTES) setFlagsFromString("--turbofan");
    total += bytesRead;
  };
}
