// Where the configuration is, for the lines that findings point at.
import { existsSync } from "node:fs";
import path from "node:path";
import { type Configuration, readConfiguration } from "@tfwalk/analysis/config";
import type { RunReport, Source } from "@tfwalk/analysis/report-types";
import type { RunTree } from "@tfwalk/analysis/run";
import { topOfCheckout } from "@tfwalk/host/context/git";
import type { TellUser } from "@tfwalk/host/terminal";

const GAPS_NAMED = 3;

const slashed = (relative: string): string => relative.split(path.sep).join("/");

/** A unit's directory, from `base`. The user may have named, or be in, the unit itself. Shims name it from the top. */
export function directoryOf(unit: string | undefined, base = "."): string {
  if (unit === undefined || existsSync(path.join(base, unit))) return unit ?? "";
  if (slashed(path.resolve(base)).endsWith(`/${unit}`)) return "";
  const fromTop = path.resolve(topOfCheckout(path.resolve(base), process.env) ?? base, unit);
  return existsSync(fromTop) ? slashed(path.relative(base, fromTop)) : unit;
}

/** With each file as seen from `base`. The code of a unit that Terragrunt fetches is not in the unit's directory. */
export function withUnitsPaths(report: RunReport, base = "."): RunReport {
  const directory = directoryOf(report.unit, base);
  const isThere = (file: string) => existsSync(path.join(base, directory, file));
  const moved = (source: Source) =>
    isThere("terragrunt.hcl") && !isThere(source.file)
      ? undefined
      : { ...source, file: path.posix.join(directory, source.file) };
  if (report.unit === undefined) return report;
  return {
    ...report,
    fixes: report.fixes.map((each) => ({ ...each, source: each.source && moved(each.source) })),
    findings: report.findings.map((each) => ({ ...each, source: each.source && moved(each.source) })),
  };
}

/** A configuration that the user has `named` must be there, and its gaps are told. */
export async function findConfiguration(
  chdir: string,
  run: RunTree,
  named?: { warn: TellUser },
): Promise<Configuration | undefined> {
  const tool = run.span.attributes["terraform.tool"];
  const configuration = await readConfiguration(chdir, { tool, dataDirectory: process.env.TF_DATA_DIR });
  if (!named) return configuration;
  if (!configuration) throw new Error(`--chdir ${chdir}: no .tf or .tofu file is there`);
  const { gaps } = configuration;
  const first = gaps.slice(0, GAPS_NAMED).map(({ what, reason }) => `${what} (${reason.replaceAll("_", " ")})`);
  const more = gaps.length > GAPS_NAMED ? ` and ${gaps.length - GAPS_NAMED} more` : "";
  if (gaps.length > 0) named.warn(`part of the configuration was not read: ${first.join(", ")}${more}`);
  return configuration;
}

/** The root module's path, for a terminal that is to open its files. */
export const fromHere = (chdir = "."): string => slashed(path.isAbsolute(chdir) ? chdir : path.relative(".", chdir));

/** The root module's path in its repository. */
export const fromTopOfRepository = (chdir = "."): string =>
  slashed(path.relative(topOfCheckout(path.resolve(chdir), process.env) ?? ".", chdir));
