// The line of the configuration that a finding is about.

import { moduleOf } from "@tfwalk/log/names";
import type { Configuration, FileLine } from "../config/index.ts";
import type { Source } from "../report-types.ts";
import type { RunTree } from "../run/run-tree.ts";
import { addressOf, isResource, nameOf, numberOf, printable, type TreeSpan, textOf } from "../run/span-tree.ts";

export const asSource = ({ file, line }: FileLine): Source => ({ file: printable(file), line });

function loggedSource(span: TreeSpan): Source | undefined {
  const [file, line] = [textOf(span, "code.file.path"), numberOf(span, "code.line.number")];
  return file && line ? { file, line } : undefined;
}

/** What `init` downloaded is not the user's to change, but the call of it is. */
export function declaredAt(configuration: Configuration | undefined, address: string | undefined): Source | undefined {
  const place = address === undefined ? undefined : configuration?.fileLineOf(address);
  if (!place || address === undefined) return undefined;
  return place.downloaded ? declaredAt(configuration, moduleOf(address)) : asSource(place);
}

const DOWNLOADED = /(?:^|[/\\])\.terraform[/\\]modules[/\\]([^/\\]+)/;

export const isDownloadedFile = ({ file }: Source): boolean => DOWNLOADED.test(file);

/** The user's own call of the downloaded module that a block is in, if it is in one. */
export function downloadedCallOf(run: RunTree, configuration: Configuration | undefined, block: string) {
  const calls: string[] = [];
  for (let call = moduleOf(block); call; call = moduleOf(call)) calls.unshift(call);
  if (calls.length === 0) return undefined;
  // `init` names the directory for the call: `a.b` for `module.a.module.b`.
  const keys = new Set(run.spans.map((span) => DOWNLOADED.exec(textOf(span, "code.file.path") ?? "")?.[1]));
  return calls.find((call) => configuration?.isDownloaded(call) || keys.has(call.replace(/module\.([^.]+)/g, "$1")));
}

export const sourceOf = (configuration: Configuration | undefined, span: TreeSpan): Source | undefined =>
  span.type === "vertex" ? (declaredAt(configuration, nameOf(span).block) ?? loggedSource(span)) : undefined;

/**
 * A configuration that is not the one that ran would give wrong lines. One that the user named is taken unless the log
 * contradicts it; one that happens to be at hand needs the log's word for it.
 */
export function isWhatRan(configuration: Configuration, run: RunTree, named: boolean): boolean {
  const resources = run.spans.filter(isResource);
  const logged = resources.flatMap((span) => {
    const source = loggedSource(span);
    return source ? { address: addressOf(span), ...source } : [];
  });
  if (logged.length > 0) return configuration.matches(logged);
  // What is destroyed may be gone from the configuration.
  const kept = run.spans.filter((span) => {
    const { role, destroys } = nameOf(span);
    if (isResource(span)) return !destroys && textOf(span, "terraform.action") !== "delete";
    return span.type === "vertex" && (role === "local" || role === "output");
  });
  const installed = run.steps.flatMap((span) => textOf(span, "terraform.module") ?? []);
  const blocks = [...kept.map((span) => nameOf(span).block), ...installed];
  const isDeclared = (block: string) => configuration.fileLineOf(block) !== undefined;
  // Part of a configuration may be in files that are not read.
  return named ? blocks.length === 0 || blocks.some(isDeclared) : blocks.length > 0 && blocks.every(isDeclared);
}
