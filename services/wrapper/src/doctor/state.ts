import { accessSync, constants, existsSync, lstatSync, readdirSync, realpathSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { DISK_MARGIN_BYTES, DiskMarginError, diskOf, inMebibytes } from "@tfwalk/host/disk";
import { type Places, placeInUse, statePlaces } from "@tfwalk/host/state-directory";
import { reasonOf } from "@tfwalk/host/terminal";
import { counted, duration } from "@tfwalk/model/phrase";
import { peekAtHistory } from "@tfwalk/store/history";
import { savedTraces } from "@tfwalk/store/history/spool/files";
import { quote } from "shlex";
import { choosePlace } from "../spool/choose-directory.ts";
import { MEMORY } from "../spool/spool.ts";
import { type DoctorOptions, note, ok, type Result, wrong } from "./result.ts";

const ELSEWHERE = "or name another directory in TFWALK_STATE";
/** A younger file may be one that a running tfwalk is about to ship. */
const STUCK_AFTER_MS = 5 * 60_000;
/** A run under sudo can leave any of them to root. */
const FOLDERS = ["", "history", "traces", "taken", "live", "outbox"];

/** Why nothing can be written there. */
function writeFault(place: string): string | undefined {
  try {
    accessSync(place, constants.W_OK | (place.endsWith("/") ? constants.X_OK : 0));
    return undefined;
  } catch (error) {
    return reasonOf(error);
  }
}

/** A link counts even if it leads nowhere, since no directory can be made in its place. */
function isTaken(name: string): boolean {
  try {
    return Boolean(lstatSync(name));
  } catch {
    return false;
  }
}

/** Whether this directory can be written, or made. */
function folderFault(directory: string): Result | undefined {
  let existing = directory;
  while (!isTaken(existing)) existing = path.dirname(existing);
  const fault = writeFault(`${existing}/`);
  if (!fault) return undefined;
  return wrong(`cannot write in ${existing}: ${fault}`, `Make it a directory of this user's, ${ELSEWHERE}`);
}

/** Where the log goes while Terraform runs. */
function* temporary(): Generator<Result> {
  const [directory, mend] = [tmpdir(), "Set TMPDIR to a directory that this user can write, on a disk with room"];
  const { shortage, triesMemory } = choosePlace();
  const fault = shortage ? `it ${shortage}` : writeFault(`${directory}/`);
  if (!fault) return;
  const found = `the temporary directory, ${directory}, cannot hold the log: ${fault}`;
  yield triesMemory && !writeFault(`${MEMORY}/`)
    ? { ...note(found, mend), cannotTell: `whether ${MEMORY} will have room for it when Terraform runs` }
    : wrong(`${found}. So nothing is traced`, mend);
}

function* outputs({ out, keepLog }: DoctorOptions): Generator<Result> {
  for (const [flag, file] of Object.entries({ "--out": out, "--keep-log": keepLog })) {
    const fault = file && writeFault(existsSync(file) ? file : `${path.dirname(file)}/`);
    if (fault)
      yield wrong(`cannot write ${file}: ${fault}`, `Give ${flag} a file in a directory that this user can write`);
  }
}

function room(state: string): Result {
  const { freeBytes } = diskOf(state);
  if (freeBytes <= DISK_MARGIN_BYTES)
    return wrong(`nothing is kept in ${state}: ${new DiskMarginError().message}`, `Free some space, ${ELSEWHERE}`);
  const free = Number.isFinite(freeBytes) ? `, with ${inMebibytes(freeBytes)} free` : "";
  return ok(`${state} can be ${existsSync(state) ? "written" : "made"}${free}`);
}

async function history(state: string): Promise<Result> {
  const peek = await peekAtHistory(state);
  switch (peek.is) {
    case "absent":
      return ok("there is no history yet");
    case "in use":
      return { ...note("the history is being written"), cannotTell: "whether it opens until the write ends" };
    case "readable":
      return ok(`the history opens, and has ${counted(peek.runs, "run")}`, "whether every part of it is intact");
    case "damaged":
      return wrong(peek.why, `tfwalk runs --state ${quote(state)} sets it aside, and saves what can be read`);
    case "refused":
      return wrong(peek.why, `Use the user and the tfwalk that wrote it, ${ELSEWHERE}`);
  }
}

function* waiting(state: string): Generator<Result> {
  const outbox = path.join(state, "outbox");
  const names = existsSync(outbox) ? readdirSync(outbox, { recursive: true, encoding: "utf8" }) : [];
  const files = names
    .filter((name) => name.endsWith(".records"))
    .flatMap((name) => statSync(path.join(outbox, name), { throwIfNoEntry: false }) ?? []);
  if (files.length > 0) {
    const ageMs = files.reduce((most, { mtimeMs }) => Math.max(most, Date.now() - mtimeMs), 0);
    const kilobytes = Math.ceil(files.reduce((sum, { size }) => sum + size, 0) / 1000);
    yield (ageMs > STUCK_AFTER_MS ? wrong : note)(
      `${kilobytes} kB of events wait in ${outbox}, the oldest for ${duration(ageMs)}`,
      `tfwalk tail --once --state ${quote(state)}, with the server and token or the brokers that they were made for`,
    );
  }
  const unreadable = names.filter((name) => name.endsWith(".unreadable")).length;
  if (unreadable > 0)
    yield note(`${outbox} has ${counted(unreadable, "file")} that could not be read, as *.unreadable`);
  const unsent = savedTraces(state).filter(({ kind }) => kind === ".unsent").length;
  if (unsent > 0) {
    yield note(
      `${counted(unsent, "trace")} did not reach the backend`,
      `tfwalk trace ${quote(path.join(state, "traces"))}/*.unsent.jsonl --otlp URL`,
    );
  }
}

/** What is left among the logs of macOS. */
export function* leftBehind(places: Places): Generator<Result> {
  const { proper, former, mayMove } = places;
  if (!former || !existsSync(former)) return;
  const isAmongLogs = realpathSync(former) === path.join(realpathSync(path.dirname(former)), path.basename(former));
  if (!isAmongLogs) return;
  if (placeInUse(places) === proper) {
    return yield note(
      `${former} is a second state directory, which only an older tfwalk uses`,
      `Read it with --state ${quote(former)}, and remove it when you no longer need it`,
    );
  }
  yield note(
    `${former} is among the logs of macOS, which cleanup tools may delete${mayMove ? ". The next command that uses it tries to move it" : ""}`,
    `If it is still there, run this while no tfwalk is running: mkdir -p ${quote(path.dirname(proper))} && mv ${quote(former)} ${quote(proper)}`,
  );
}

export async function* checkState(options: DoctorOptions): AsyncGenerator<Result> {
  const places = statePlaces(options.state);
  const state = placeInUse(places);
  yield FOLDERS.map((folder) => folderFault(path.join(state, folder))).find(Boolean) ?? room(state);
  yield* temporary();
  yield* outputs(options);
  yield* leftBehind(places);
  if (!existsSync(`${state}/`)) return;
  yield await history(state);
  yield* waiting(state);
}
