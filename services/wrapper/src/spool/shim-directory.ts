// What a wrapped command's descendants are told to open: shims, and links to logs. Unlike the spool beside it, this
// directory holds no secret, lets other users through, and stays for as long as a process may need it.
import {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { devNull } from "node:os";
import path from "node:path";
import { isInherited } from "@tfwalk/host/processes/table";
import { toBytes } from "../raw-bytes.ts";
import { isInSight, type SpoolClaim } from "./claim.ts";

export const SHIMS_SUFFIX = "-shims";

/** Hidden from Terragrunt, which copies a unit that may have TMPDIR inside it. */
const LINKS = ".logs";

/** None of a directory that has been removed. */
export function namesIn(directory: string): string[] {
  try {
    return readdirSync(directory);
  } catch {
    return [];
  }
}

/** Whatever the umask is. */
function makePassable(directory: string): void {
  mkdirSync(directory, { mode: 0o700 });
  chmodSync(directory, 0o711);
}

export class ShimDirectory {
  readonly directory: string;

  constructor(spool: string) {
    this.directory = `${spool}${SHIMS_SUFFIX}`;
  }

  create(claim: SpoolClaim): void {
    makePassable(this.directory);
    writeFileSync(this.pathOf(".claim"), JSON.stringify(claim), { mode: 0o600 });
    makePassable(this.pathOf(LINKS));
  }

  get claim(): SpoolClaim | undefined {
    try {
      return JSON.parse(readFileSync(this.pathOf(".claim"), "utf8"));
    } catch {
      return undefined;
    }
  }

  pathOf(...names: string[]): string {
    return path.join(this.directory, ...names);
  }

  /** The folder appears whole, and must not be there yet. */
  writeShims(folder: string, scripts: [name: string, text: string][]): void {
    const draft = this.pathOf(`.${folder}`);
    makePassable(draft);
    for (const [name, text] of scripts) {
      const file = toBytes(path.join(draft, name));
      writeFileSync(file, toBytes(text));
      chmodSync(file, 0o755);
    }
    renameSync(draft, this.pathOf(folder));
  }

  /** Makes a link, or turns one to another file with no moment in which it is missing. Returns its path. */
  link(id: string, target: string): string {
    const [link, draft] = [this.pathOf(LINKS, id), this.pathOf(`.link-${process.pid}`)];
    rmSync(draft, { force: true });
    symlinkSync(toBytes(target), draft);
    renameSync(draft, link);
    return link;
  }

  /** A Terraform that cannot open its TF_LOG_PATH prints its log, so no link may be left to dangle. */
  divertLinks(): void {
    for (const id of namesIn(this.pathOf(LINKS))) {
      try {
        this.link(id, devNull);
      } catch {
        // The disk is full, or another process has removed the directory.
      }
    }
  }

  /** Whether a process that was told of it still runs. Undefined where that cannot be told from here. */
  isInUse(folder = ""): boolean | undefined {
    const { claim } = this;
    if (claim?.startTick === undefined || !isInSight(claim)) return undefined;
    return isInherited(this.pathOf(folder), claim.startTick);
  }

  /** Bash remembers where it found a command, so a script in the background would fail for want of its shim. */
  removeIfUnused(folder = ""): void {
    const neverGiven = [this.directory, this.pathOf(LINKS)].flatMap(namesIn).every((name) => name.startsWith("."));
    if (neverGiven || this.isInUse(folder) === false) this.remove(folder);
  }

  remove(folder = ""): void {
    rmSync(this.pathOf(folder), { recursive: true, force: true, maxRetries: 2 });
  }
}
