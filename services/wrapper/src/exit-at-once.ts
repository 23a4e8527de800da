// Node joins its threads as it exits, so one that is held in a system call holds the process for ever.
// WASI's exit is the one way that it has to end with a code without doing so.

declare const WebAssembly: { Memory: new (pages: { initial: number }) => object };

export async function loadExitAtOnce(): Promise<(code?: number) => never> {
  // Node warns that the module is experimental.
  process.removeAllListeners("warning");
  try {
    const { WASI } = await import("node:wasi");
    const wasi = new WASI({ version: "preview1", returnOnExit: false });
    wasi.initialize({ exports: { memory: new WebAssembly.Memory({ initial: 0 }) } });
    return (code = 0) => wasi.wasiImport.proc_exit(code) as never;
  } catch {
    // There is no such memory under `--jitless` or `ulimit -v`. A late exit still has the command's code.
    return process.exit;
  }
}
