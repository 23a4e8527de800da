import { existsSync, lstatSync, mkdirSync, renameSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import envPaths from "env-paths";

export interface Machine {
  platform: NodeJS.Platform;
  env: NodeJS.ProcessEnv;
}

export interface Places {
  /** Where the state directory belongs. */
  proper: string;
  /** Where 0.1.0 kept it on macOS, among the logs that cleaners remove. */
  former?: string;
  /** Not to a place such as a job's temporary directory, which would take the history with it when it goes. */
  mayMove?: boolean;
}

export function statePlaces(given?: string, { platform, env }: Machine = process): Places {
  const named = given || env.TFWALK_STATE;
  if (named || platform !== "darwin") return { proper: path.resolve(named || envPaths("tfwalk", { suffix: "" }).log) };
  const home = env.HOME || homedir();
  const proper = path.resolve(env.XDG_STATE_HOME || path.join(home, ".local", "state"), "tfwalk");
  const mayMove = /^(\.[^.]|Library\/)/.test(path.relative(home, proper));
  return { proper, former: path.resolve(home, "Library", "Logs", "tfwalk"), mayMove };
}

/** The former place is asked for first: a move between the two looks is then seen by the second. */
export const placeInUse = ({ proper, former }: Places): string =>
  former && existsSync(former) && !existsSync(proper) ? former : proper;

function attempt(step: () => void): void {
  try {
    step();
  } catch {
    // Another process has done it, or it cannot be done. Either way the directory is whole, in one place or the other.
  }
}

/**
 * One rename, so nothing is copied and open files stay open. A link then takes the former place, for an older tfwalk.
 * It is made beforehand, so that the next process can put it there if this one is cut short.
 */
function move(former: string, proper: string): void {
  const link = `${proper}.link`;
  attempt(() => {
    if (existsSync(proper) || !lstatSync(former).isDirectory()) return;
    mkdirSync(path.dirname(proper), { recursive: true, mode: 0o700 });
    attempt(() => symlinkSync(proper, link));
    renameSync(former, proper);
  });
  if (existsSync(link)) attempt(() => renameSync(link, former));
}

/** `$XDG_STATE_HOME/tfwalk`, unless `--state` or its variable says otherwise. It may not exist yet. */
export function stateDirectory(given?: string, machine?: Machine): string {
  const places = statePlaces(given, machine);
  if (places.former && places.mayMove) move(places.former, places.proper);
  return placeInUse(places);
}
