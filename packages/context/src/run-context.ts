import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { hostname } from "node:os";
import path from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { promisify } from "node:util";
import type { Attributes, RunContext } from "@tfwalk/model";
import { type CiFacts, ciFacts } from "./ci-facts.ts";
import { traceparentIn } from "./traceparent.ts";

const MAX_VALUE_LENGTH = 1024;
const GIT_TIMEOUT_MS = 1000;

async function gitFacts(directory: string, env: NodeJS.ProcessEnv): Promise<CiFacts> {
  const git = (...args: string[]): Promise<string[]> =>
    promisify(execFile)("git", args, { cwd: directory, env, timeout: GIT_TIMEOUT_MS }).then(
      ({ stdout }) => stdout.trim().split("\n"),
      () => [],
    );
  const [[revision, ref], [repository]] = await Promise.all([
    git("rev-parse", "HEAD", "--abbrev-ref", "HEAD"),
    git("config", "--get", "remote.origin.url"),
  ]);
  return { revision, ref: ref === "HEAD" ? undefined : ref, repository };
}

/** A remote often carries a token, so only its host and path are kept. A path on this machine gives nothing. */
function publicUrl(remote = ""): string | undefined {
  const text = remote.includes("://") ? remote : remote.replace(/^(?:[^/]*@)?([\w.-]{2,}):\/?/, "ssh://$1/");
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url?.hostname) return undefined;
  const origin = url.protocol.startsWith("http") ? url.origin : `https://${url.hostname}`;
  return origin + url.pathname.replace(/(\.git)?\/?$/, "");
}

async function workspaceOf(directory: string, env: NodeJS.ProcessEnv): Promise<string> {
  const selected = path.resolve(directory, env.TF_DATA_DIR || ".terraform", "environment");
  return env.TF_WORKSPACE || (await readFile(selected, "utf8").catch(() => "")).trim() || "default";
}

function userAttributes(env: NodeJS.ProcessEnv): [string, string][] {
  return (env.OTEL_RESOURCE_ATTRIBUTES ?? "").split(",").flatMap((pair) => {
    const equals = pair.indexOf("=");
    const part = (from: number, to?: number): string => percentDecode(pair.slice(from, to).trim());
    return equals > 0 ? [[part(0, equals), part(equals + 1)]] : [];
  });
}

/**
 * What the environment says of a run. Give `directory` only where Terraform is known to run in it: its git checkout
 * and its selected workspace are then described too. Never rejects.
 */
export async function runContext(env: NodeJS.ProcessEnv = process.env, directory?: string): Promise<RunContext> {
  const ci = ciFacts(env);
  const git = directory && !(ci.revision && ci.repository) ? await gitFacts(directory, env) : {};
  const repository = publicUrl(ci.repository || git.repository);
  const facts = Object.entries({
    "service.name": "terraform",
    "host.name": hostname(),
    "terraform.workspace": directory ? await workspaceOf(directory, env) : env.TF_WORKSPACE,
    "cicd.pipeline.name": ci.pipeline,
    "cicd.pipeline.run.id": ci.runId,
    "cicd.pipeline.run.url.full": ci.runUrl,
    "cicd.pipeline.task.name": ci.task,
    "cicd.pipeline.task.run.url.full": ci.taskUrl,
    "vcs.repository.url.full": repository,
    "vcs.repository.name": repository?.split("/").at(-1),
    "vcs.ref.head.name": ci.ref || git.ref,
    "vcs.ref.head.revision": ci.revision || git.revision,
    "vcs.change.id": ci.change,
  }).concat(userAttributes(env), [["service.name", env.OTEL_SERVICE_NAME?.trim()]]);

  const resource: Attributes = Object.fromEntries(
    facts.flatMap(([key, value]) => (key && value ? [[key, value.slice(0, MAX_VALUE_LENGTH)]] : [])),
  );
  const traceparent = traceparentIn(env);
  return traceparent ? { resource, traceparent } : { resource };
}
