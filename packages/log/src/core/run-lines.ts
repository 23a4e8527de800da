// The banner, the arguments, and the steps of a run that lie outside its walks.

import type { Tool } from "@tfwalk/model";
import type { StepKind } from "../events/events.ts";
import { LIMITS, UnreadableLogError } from "../limits.ts";
import type { LineContext, MessageReader } from "../runs/log-stream.ts";
import { localStateHash } from "../scrub/state-hash.ts";
import { goStrings, unescapeGo } from "../text/go-string.ts";
import { parseName, REPLACE_FLAG } from "../vocabulary/names.ts";
import { asksApproval, isOn, modeOf, parseArguments, targetsOf } from "./arguments.ts";
import { endTransform } from "./build-lines.ts";
import { releaseGraph, releasePlannedGraph } from "./graph-lines.ts";
import { beginTask, endTask, endTaskAtNextLine, inOperation, sureIf, withdrawRefusal } from "./tasks.ts";

// An argument is exported only if it is one of these: a mistyped one could be anything.
const COMMANDS = new Set(
  `apply console destroy env fmt force-unlock get graph import init login logout metadata modules output plan providers
  push query refresh remote show stacks state taint test untaint validate version workspace`.split(/\s+/),
);
const MAX_PARALLELISM = 100_000;

const banner =
  (tool: Tool): MessageReader =>
  (rest, context) => {
    if (/\r20\d\d[-/]/.test(rest.slice(0, 200))) {
      throw new UnreadableLogError("its lines end in a carriage return alone; convert them with tr '\\r' '\\n'");
    }
    const version = /^v?(\d{1,3}\.\d{1,3}\.\d{1,3})(?:[ -](dev|(?:alpha|beta|rc)\d{0,10})\b)?/.exec(rest);
    if (version) context.banner(tool, version.slice(1).filter(Boolean).join("-"), rest);
  };

/** A question is a sentence. A variable, or a setting of a provider or backend, is asked for by its name. */
function readQuestion(rest: string, context: LineContext): void {
  const variable = context.scrub.word(goStrings(rest)[0], /^[\w.-]{1,200}$/);
  releasePlannedGraph(context);
  context.emit({ kind: "step", step: "approval", ...(variable && { variable }) });
}

function readArguments(words: string[], context: LineContext): void {
  const command = words.find((argument) => !argument.startsWith("-"));
  context.confirmBanner(command !== "internal-plugin");
  context.scrub.noteArguments(words);
  const directory = /^--?chdir=(.+)/.exec(words[0] ?? "")?.[1];
  if (directory) context.chdir(directory);
  if (command === undefined || !COMMANDS.has(command)) return;
  const args = parseArguments(words.slice(words.indexOf(command) + 1).map(unescapeGo));
  const parallelism = Math.min(Number(/^\d+$/.exec(args.flags.get("parallelism")?.at(-1) ?? "")?.[0]), MAX_PARALLELISM);
  const file = args.flags.get("state")?.at(-1);
  const stateHash = file && localStateHash(file);
  const targets = targetsOf(args, context.scrub);
  const lockOnce = /^0[a-z]*$/.test(args.flags.get("lock-timeout")?.at(-1) ?? "0");
  if (context.run && args.flags.has("no-color")) context.run.plainErrors = true;
  context.emit({
    kind: "command",
    command: context.scrub.name(command) ?? "",
    mode: modeOf(command, args),
    ...(targets && { targets }),
    ...(stateHash && { stateHash }),
    ...(parallelism && { parallelism }),
    ...(isOn(args, "detailed-exitcode") && { detailedExitCode: true }),
    ...(asksApproval(command, args) && { asksApproval: true }),
    ...(lockOnce && { lockOnce }),
  });
  for (const given of args.flags.get("replace")?.slice(0, LIMITS.namesPerEvent) ?? []) {
    const address = context.scrub.name(given);
    if (address && parseName(address).resourceType) context.emit({ kind: "replaced", address, trigger: REPLACE_FLAG });
  }
}

function beginStep(context: LineContext, step?: StepKind, subject?: string): void {
  const { level, lockOnce } = context.run ?? {};
  // That a module was there already is logged only at trace level, and a lock may be refused with no line.
  const sure = step === "module_install" ? level === "trace" : step === "state_lock" ? !lockOnce : step;
  context.emit({ kind: "step", ...(step && { step }), ...sureIf(sure), ...(subject && { subject }) });
}

function announceWalk(word: string | undefined, context: LineContext): void {
  const walk = context.scrub.name(word?.toLowerCase() ?? "");
  if (!walk) return;
  context.reading.graph = undefined;
  context.reading.moduleArguments = undefined;
  // At info level nothing else says that the walk has begun.
  context.reading.walking = context.run?.level === "info" || undefined;
  context.emit({ kind: "phase", walk });
}

/** It logs nothing of the run's progress, nor of its end. */
const beginRemoteRun: MessageReader = (rest, context) => {
  if (/^\w+ operation$/.test(rest)) beginTask(context, "remote_run", false);
};

const firstWord = (text: string): string | undefined => /^[A-Za-z]{1,20}\b/.exec(text)?.[0];

export const runLines: Record<string, MessageReader> = {
  "Terraform version: ": banner("terraform"),
  "OpenTofu version: ": banner("opentofu"),
  "CLI args: ": (rest, context) => readArguments(goStrings(rest).slice(1), context),
  // This one has TF_CLI_ARGS added, and no program name.
  "CLI command args: ": (rest, context) => readArguments(goStrings(rest), context),

  "backend/local: starting ": (_, context) => {
    if (context.run && ++context.run.operations > 1) context.overlap();
  },
  "cloud: starting ": beginRemoteRun,
  "backend/remote: starting ": beginRemoteRun,
  "backend/local: requesting state manager for workspace ": (rest, context) => {
    const name = context.scrub.word(goStrings(rest)[0], /^[\w.~-]{1,90}$/);
    if (name) context.emit({ kind: "workspace", name });
    // A remote backend lists its workspaces here, and some read the state before they lock it.
    if (context.run?.own?.backend !== "local") beginTask(context, "state_read", inOperation(context));
  },
  "backend/local: requesting state lock": (_, context) => beginStep(context, "state_lock"),
  "backend/local: reading remote state": (_, context) => {
    if (context.run?.own?.refused === "state_lock") withdrawRefusal(context);
    beginStep(context, "state_read");
  },
  "backend/local: populating ": (_, context) => beginStep(context),
  "backend/local: retrieving local state snapshot": (_, context) => beginStep(context),
  "backend/local: retrieving the local state snapshot": (_, context) => beginStep(context),
  "command: asking for input": readQuestion,
  "Module installer: ": (rest, context) => {
    if (rest.startsWith("begin ")) beginStep(context, "module_install", context.scrub.name(rest.slice(6)));
    else if (rest.includes(" installed at ")) beginStep(context);
    else endTask(context, "module_install");
  },
  "ModuleInstaller: Module installer: ": (_, context) => endTask(context, "module_install"),
  "providercache.Dir.InstallPackage: installing ": (rest, context) => {
    beginStep(context, "provider_install", context.scrub.name(/^\S{0,200}\/([\w-]{1,80}) /.exec(rest)?.[1] ?? ""));
    endTaskAtNextLine(context);
  },
  "providercache.Dir.LinkFromOtherCache: linking ": (_, context) => context.emit({ kind: "plugin_cache" }),

  "backend/local: apply calling ": (rest, context) => announceWalk(firstWord(rest), context),
  "backend/local: plan calling ": (rest, context) => announceWalk(firstWord(rest), context),
  "terraform: building graph: GraphType": (rest, context) => announceWalk(firstWord(rest), context),
  "Building and walking ": (rest, context) => announceWalk(firstWord(rest), context),
  "Starting graph walk: walk": (rest, context) => {
    const walk = context.scrub.name(firstWord(rest)?.toLowerCase() ?? "");
    if (!walk) return;
    const { reading, run } = context;
    Object.assign(reading, { hiddenRoots: 0, walking: true, lastExpanded: undefined });
    // A test can run other modules, with other files.
    if (run && reading.sawSources && run.command !== "test") run.placed = true;
    endTransform(context);
    context.emit({ kind: "walk", walk });
    releaseGraph(context);
  },

  "terraform: Stop called": (_, context) => context.emit({ kind: "interrupt" }),
  "tofu: Stop called": (_, context) => context.emit({ kind: "interrupt" }),
  "running operation was forcefully canceled": (_, context) => context.emit({ kind: "interrupt", forced: true }),
};
