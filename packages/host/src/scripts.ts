// Compiling is a third of a short command's time, and Node 20 cannot keep what it compiled of a module. So the build
// makes scripts of the code that people wait for, and their bytecode is kept beside them, as Python keeps its own.
// Whoever can write there can already change the code, which is not so of a cache in a home or temporary directory.
import { createHash, randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { cachedDataVersionTag } from "node:v8";
import { Script } from "node:vm";
import { keepMargin } from "./disk.ts";

/** V8 compiles a function when it is first called. An `init` calls fewer than a `plan`, so this many uses add theirs. */
const USES_KEPT = 4;
/** By then a script has loaded what it needs, and the shortest commands have ended. V8's flags are set no sooner. */
export const KEEP_AFTER_MS = 200;
const DIGEST_BYTES = 32;

/** V8 checks only the length of the source, and may crash on damaged bytecode. */
const digestOf = (source: Buffer, bytecode: Buffer): Buffer =>
  createHash("sha256").update(source).update(bytecode).digest();

/** A file has the digest, a byte that counts its uses, and the bytecode. */
function readBytecode(file: string, source: Buffer): { uses: number; cachedData?: Buffer } {
  try {
    const kept = readFileSync(file);
    const cachedData = kept.subarray(DIGEST_BYTES + 1);
    if (digestOf(source, cachedData).equals(kept.subarray(0, DIGEST_BYTES)))
      return { uses: kept.readUint8(DIGEST_BYTES), cachedData };
  } catch {
    // There is none yet.
  }
  return { uses: 0 };
}

/** The CommonJS scripts beside the module at `url`, which is also their `importMetaUrl`. */
export function scriptsBeside(url: string) {
  const directory = path.dirname(fileURLToPath(url));
  const require = createRequire(url);
  const modules = new Map<string, { exports: unknown }>();
  const toKeep: { file: string; source: Buffer; script: Script; uses: number; tag: number }[] = [];

  function load(name: string): unknown {
    if (!name.startsWith("./")) return require(name);
    const loaded = modules.get(name);
    if (loaded) return loaded.exports;
    const filename = path.join(directory, name);
    const source = readFileSync(filename);
    // The tag stands for V8's flags and the processor's features.
    const tag = cachedDataVersionTag();
    const file = path.join(directory, "bytecode", `${process.version}-${process.arch}-${tag}`, name);
    const { uses, cachedData } = readBytecode(file, source);
    const wrapped = `(function (module, exports, require, importMetaUrl) { "use strict"; ${source}\n})`;
    const script = new Script(wrapped, { filename, cachedData });
    if (uses < USES_KEPT) toKeep.push({ file, source, script, uses, tag });
    const module = { exports: {} };
    script.runInThisContext()(module, module.exports, load, url);
    modules.set(name, module);
    return module.exports;
  }

  /** Never throws: without it, the next start is only slower. */
  function keepBytecode(): void {
    for (const { file, source, script, uses, tag } of toKeep.splice(0)) {
      // Some thread has set a flag since, so V8 would refuse the bytecode at the next start.
      if (tag !== cachedDataVersionTag()) continue;
      const partial = `${file}.${randomUUID()}`;
      try {
        // The owner could not remove what root had put there.
        if (statSync(directory).uid !== process.geteuid?.()) return;
        const bytecode = script.createCachedData();
        keepMargin(file, bytecode.length);
        mkdirSync(path.dirname(file), { recursive: true, mode: 0o755 });
        const content = Buffer.concat([digestOf(source, bytecode), Buffer.of(uses + 1), bytecode]);
        try {
          writeFileSync(partial, content, { mode: 0o644 });
          renameSync(partial, file);
        } finally {
          rmSync(partial, { force: true });
        }
      } catch {
        return;
      }
    }
  }

  return { load, keepBytecode };
}

/**
 * Those of the build. The executable has none, since all of it is bytecode.
 * @public The code that imports `loadScript` is written by scripts/cached-scripts.mjs.
 */
export const { load: loadScript, keepBytecode } = scriptsBeside(import.meta.url);
