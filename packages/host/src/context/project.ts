import path from "node:path";
import { projectBelow } from "@tfwalk/model";
import { type Checkout, publicUrl } from "./git.ts";

interface RunDirectory {
  /** The root module, after `-chdir`. Absolute. */
  path: string;
  /** In a job: the same, from where the job began. */
  inJob: string;
}

function repositoryName(remote = ""): string | undefined {
  const place = publicUrl(remote) ?? (/^(file:|[/.])/.test(remote) ? remote : "");
  return path.basename(place.replace(/\/?(\.git)?\/?$/, "")) || undefined;
}

/** The project of a run that the user has not named. docs/reference/configuration.md gives the order. */
export function derivedProject(
  directory: RunDirectory,
  env: NodeJS.ProcessEnv,
  { top, remote }: Checkout,
  ciRepository: string | undefined,
): string {
  const { BASE_REPO_NAME, PROJECT_NAME } = env;
  if (BASE_REPO_NAME && PROJECT_NAME) return projectBelow(`${BASE_REPO_NAME}/${PROJECT_NAME}`, directory.inJob);
  if (!top) return path.basename(directory.path);
  const repository = BASE_REPO_NAME || repositoryName(remote) || repositoryName(ciRepository) || path.basename(top);
  return projectBelow(repository, path.relative(top, directory.path));
}
