import { existsSync } from "node:fs";
import path from "node:path";
import { sensitiveValues } from "@tfwalk/analysis/config/sensitive-values";
import { locatesState, type StateUse } from "@tfwalk/host/context/recorded-backend";
import { type Arguments, isOn, type KnownSecret, parseArguments, secretsOf } from "@tfwalk/log";
import { split } from "shlex";
import { stateHashOf } from "./state-hash.ts";

/** What is known of a Terraform as it starts. */
export interface Start {
  /** Its shim's. */
  pid?: number;
  /** Tells it from the command's other processes, as "apply (core/network)". */
  label?: string;
  directory: string;
  /** The path of a Terragrunt unit, from where the command was run. */
  unit?: string;
  /** The few variables that say where its trace belongs. */
  env: NodeJS.ProcessEnv;
  secrets: KnownSecret[];
  state: StateUse & { lockless: boolean };
  /** Taken before the command ends, since a script's next `init` may point the directory at another state. */
  stateHash?: string;
}

const TERRAGRUNT_CACHE = `${path.sep}.terragrunt-cache${path.sep}`;

/** Terragrunt runs Terraform in a copy of the unit, inside the unit's own directory. */
function unitDirectory(directory: string): string | undefined {
  const cache = directory.indexOf(TERRAGRUNT_CACHE);
  if (cache !== -1) return directory.slice(0, cache);
  return existsSync(path.join(directory, "terragrunt.hcl")) ? directory : undefined;
}

export const unitName = (unit: string, root: string): string => path.relative(root, unit) || path.basename(unit);

/** Terraform refuses to start where a quote is not closed. */
function wordsOf(line = ""): string[] {
  try {
    return split(line);
  } catch {
    return [];
  }
}

/** With those of `TF_CLI_ARGS`. */
function argumentsOf(args: string[], env: NodeJS.ProcessEnv): Arguments {
  const command = args.find((arg) => !arg.startsWith("-"));
  return parseArguments([...wordsOf(env.TF_CLI_ARGS), ...wordsOf(env[`TF_CLI_ARGS_${command}`]), ...args]);
}

function secretsOfStart(args: string[], env: NodeJS.ProcessEnv, directory: string): KnownSecret[] {
  const fromFiles = sensitiveValues(directory, argumentsOf(args, env).flags.get("var-file") ?? []);
  return secretsOf([...args, ...fromFiles.map(([name, value]) => `-var=${name}=${value}`)], env);
}

function stateUse(args: string[], env: NodeJS.ProcessEnv, working: string): Start["state"] {
  const given = argumentsOf(args, env);
  return {
    working,
    env: Object.fromEntries(Object.entries(env).filter(([name]) => locatesState(name))),
    file: given.flags.get("state")?.at(-1),
    lockless: isOn(given, "lock") === false,
  };
}

/** For a Terraform that starts in this process's directory with the user's own environment. `root` is where the wrapped command began. */
export function describeStart(args: string[], env: NodeJS.ProcessEnv, root: string): Start {
  // Unlike `working`, this leads there even if that directory's path is not UTF-8.
  const chdir = /^--?chdir=(.+)/s.exec(args[0] ?? "")?.[1] ?? ".";
  const working = path.resolve(chdir);
  const unit = unitDirectory(working);
  const state = stateUse(args, env, working);
  return {
    directory: unit ?? working,
    unit: unit && unitName(unit, root),
    env: {
      TRACEPARENT: env.TRACEPARENT,
      OTEL_RESOURCE_ATTRIBUTES: env.OTEL_RESOURCE_ATTRIBUTES,
      TF_WORKSPACE: env.TF_WORKSPACE,
      TF_DATA_DIR: path.resolve(working, env.TF_DATA_DIR || ".terraform"),
    },
    secrets: secretsOfStart(args, env, chdir),
    state,
    stateHash: stateHashOf(state, root),
  };
}

/** Only the first word that is no flag: later ones may be secret. */
export function labelOf(args: string[], { directory }: Start, root: string): string {
  const subcommand = args.find((arg) => !arg.startsWith("-"))?.match(/^[a-z-]+$/)?.[0];
  const place = path.relative(root, directory);
  return `${subcommand ?? "terraform"}${place && ` (${place})`}`;
}
