import { closeSync, openSync, writeFileSync } from "node:fs";

/** Takes the lines of `encodeLines`. */
export interface TraceFile {
  write(lines: string): Promise<void>;
  close(): void;
}

/** `-` is standard output. */
export function openTraceFile(file: string, flags: "w" | "wx" | "a" = "w", mode?: number): TraceFile {
  if (file === "-") {
    // The write's callback gets the same error.
    process.stdout.on("error", () => {});
    return {
      write: (lines) =>
        new Promise((resolve, reject) => process.stdout.write(lines, (error) => (error ? reject(error) : resolve()))),
      close() {},
    };
  }
  const descriptor = openSync(file, flags, mode);
  return {
    write: async (lines) => writeFileSync(descriptor, lines),
    close: () => closeSync(descriptor),
  };
}
