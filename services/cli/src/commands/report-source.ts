// Where the configuration is, for the lines that findings point at.
import { existsSync } from "node:fs";
import path from "node:path";
import { type Configuration, readConfiguration } from "@tfwalk/config";
import type { RunTree } from "@tfwalk/report";
import { tellUser } from "@tfwalk/service/terminal";

const GAPS_NAMED = 3;

const slashed = (relative: string): string => relative.split(path.sep).join("/");

export async function findConfiguration(
  chdir: string | undefined,
  [run]: RunTree[],
): Promise<Configuration | undefined> {
  const tool = run?.span.attributes["terraform.tool"];
  const configuration = await readConfiguration(chdir ?? ".", { tool, dataDirectory: process.env.TF_DATA_DIR });
  if (chdir === undefined) return configuration;
  if (!configuration) throw new Error(`--chdir ${chdir}: no .tf or .tofu file is there`);
  const { gaps } = configuration;
  const named = gaps.slice(0, GAPS_NAMED).map(({ what, reason }) => `${what} (${reason.replaceAll("_", " ")})`);
  const more = gaps.length > GAPS_NAMED ? ` and ${gaps.length - GAPS_NAMED} more` : "";
  if (gaps.length > 0) tellUser(`part of the configuration was not read: ${named.join(", ")}${more}`);
  return configuration;
}

/** The root module's path, for a terminal that is to open its files. */
export const fromHere = (chdir = "."): string => slashed(path.isAbsolute(chdir) ? chdir : path.relative(".", chdir));

/** The root module's path in its repository. A checkout from an archive has no `.git`, but CI says where it is. */
export function fromTopOfRepository(chdir = "."): string {
  const root = path.resolve(chdir);
  let top = root;
  while (!existsSync(path.join(top, ".git")) && top !== path.dirname(top)) top = path.dirname(top);
  if (!existsSync(path.join(top, ".git"))) top = process.env.GITHUB_WORKSPACE || process.env.CI_PROJECT_DIR || ".";
  return slashed(path.relative(top, root));
}
