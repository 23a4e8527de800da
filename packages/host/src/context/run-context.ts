import { readFile } from "node:fs/promises";
import { hostname } from "node:os";
import path from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { isResourceName, projectBelow, type RunContext } from "@tfwalk/model";
import { ciFacts, ciJobId } from "./ci-facts.ts";
import { checkoutOf, ownerOf, publicUrl } from "./git.ts";
import { attributesOfPath, type PathTemplate } from "./path-template.ts";
import { derivedProject } from "./project.ts";
import { traceparentIn } from "./traceparent.ts";

const MAX_VALUE_LENGTH = 1024;

export interface IdentityOptions {
  project?: string;
  pathAttributes?: PathTemplate;
}

interface Known {
  /** In a job: the run's directory, from where the job began. */
  inJob?: string;
  project?: string;
  attributes?: [string, string][];
}

async function workspaceOf(directory: string, env: NodeJS.ProcessEnv): Promise<string> {
  const selected = path.resolve(directory, env.TF_DATA_DIR || ".terraform", "environment");
  return env.TF_WORKSPACE || (await readFile(selected, "utf8").catch(() => "")).trim() || "default";
}

/** Without a login or a token. Only Azure Pipelines names a run in the query. */
function pageUrl(text = ""): string | undefined {
  if (!/^https?:/i.test(text) || !URL.canParse(text)) return undefined;
  const { origin, pathname, search } = new URL(text);
  return origin + pathname + (/^\?buildId=\d+$/.test(search) ? search : "");
}

function userAttributes(env: NodeJS.ProcessEnv): [string, string][] {
  return (env.OTEL_RESOURCE_ATTRIBUTES ?? "").split(",").flatMap((pair) => {
    const equals = pair.indexOf("=");
    const part = (from: number, to?: number): string => percentDecode(pair.slice(from, to).trim());
    return equals > 0 ? [[part(0, equals), part(equals + 1)]] : [];
  });
}

/**
 * What the environment says of a run. Give `directory` only where Terraform is known to run in it: its git checkout,
 * project and selected workspace are then described too. Never rejects.
 */
export async function runContext(
  env: NodeJS.ProcessEnv = process.env,
  directory?: string,
  known: Known = {},
): Promise<RunContext> {
  const { inJob = "" } = known;
  const ci = ciFacts(env);
  const git = directory ? await checkoutOf(directory, env) : {};
  // A build of the default branch may check out another, whose runs must not become the baseline.
  const hasMoved =
    !ci.change &&
    ci.ref &&
    ci.ref === ci.defaultBranch &&
    git.ref &&
    git.ref !== ci.ref &&
    git.revision !== ci.revision;
  const head = hasMoved ? git : ci;
  const repository = publicUrl(ci.repository || git.remote);
  const given = new Map([...userAttributes(env), ...(known.attributes ?? [])].filter(([name, value]) => name && value));
  const named = known.project || given.get("terraform.project");
  const project = named
    ? projectBelow(named, inJob)
    : directory && derivedProject({ path: directory, inJob }, env, git, ci.repository);
  const facts = Object.entries({
    "service.name": "terraform",
    "host.name": hostname(),
    "terraform.workspace": directory ? await workspaceOf(directory, env) : env.TF_WORKSPACE,
    "terraform.job.id": ciJobId(ci),
    "cicd.pipeline.name": ci.pipeline,
    "cicd.pipeline.run.id": ci.runId,
    "cicd.pipeline.run.url.full": pageUrl(ci.runUrl),
    "cicd.pipeline.task.name": ci.task,
    "cicd.pipeline.task.run.url.full": pageUrl(ci.taskUrl),
    "vcs.repository.url.full": repository,
    "vcs.repository.name": repository?.split("/").at(-1),
    // Hosts take the name in any case, so one repository's remotes may differ in it.
    "vcs.owner.name": (ci.owner || ownerOf(git.remote) || ownerOf(ci.repository))?.toLowerCase(),
    "terraform.default_branch":
      ci.defaultBranch || git.defaultBranch || (git.hasOneBranch && !ci.ref ? git.ref : undefined),
    "vcs.ref.head.name": head.ref || git.ref,
    "vcs.ref.head.revision": head.revision || (git.revision === ci.notHead ? undefined : git.revision),
    "vcs.change.id": ci.change,
  }).concat(
    [...given],
    [
      ["service.name", env.OTEL_SERVICE_NAME?.trim()],
      ["terraform.project", project],
    ],
  );

  const resource = Object.fromEntries(
    facts.flatMap(([key, value]) => (value ? [[key, value.slice(0, MAX_VALUE_LENGTH)]] : [])),
  );
  const traceparent = traceparentIn(env);
  const overridden = [...given.keys()].filter(isResourceName);
  return {
    resource,
    ...(traceparent && { traceparent }),
    ...(overridden.length > 0 && { overridden }),
    ...(named && !directory && { projectAddsUnit: true }),
  };
}

/** For the runs in a log that another process wrote. */
export function logContext(
  file: string,
  { project, pathAttributes }: IdentityOptions,
  onMisfit: (line: string) => void,
): Promise<RunContext> {
  const attributes = pathAttributes && attributesOfPath(pathAttributes, file);
  if (pathAttributes && !attributes)
    onMisfit("its path does not fit --path-attributes, so no attributes are taken from it");
  return runContext(process.env, undefined, { project, attributes });
}
