// What `init` waited for: a provider, a module or a registry.
import { greatest, groups, sort } from "d3-array";
import { code, counted, duration, type Phrase, phrase, some } from "../format/phrase.ts";
import { callsOf } from "../measure/totals.ts";
import { isRegistryCall } from "../measure/wall-time.ts";
import type { Finding } from "../report-types.ts";
import { coveredUs, lengthOf, toMs } from "../run/intervals.ts";
import { stepsOf } from "../run/run-tree.ts";
import { stepOf, type TreeSpan, textOf } from "../run/span-tree.ts";
import { boundedAdvice, type Candidate, type Evidence } from "./candidate.ts";
import { declaredAt } from "./source.ts";
import { commandOf, tookOfRun } from "./wording.ts";

const hostOf = (span: TreeSpan) => textOf(span, "server.address");

export function nameInstall(step: TreeSpan): Phrase {
  const isModule = stepOf(step) === "module_install";
  const name = textOf(step, isModule ? "terraform.module" : "terraform.provider");
  if (!name) return code(step.name.replace(/^install /, ""));
  return isModule ? code(name) : phrase`the ${code(name)} provider`;
}

interface Way {
  spans: TreeSpan[];
  subject: Phrase;
  details: Phrase[];
  advise: (saving: string) => Phrase;
  source?: Finding["source"];
}

function describeSteps({ configuration }: Evidence, steps: TreeSpan[], noun: string): Omit<Way, "advise"> {
  const [longest, ...others] = sort(steps, (step) => -lengthOf(step)) as [TreeSpan, ...TreeSpan[]];
  const stands = lengthOf(longest) >= coveredUs(steps) * 0.8;
  const request = greatest(callsOf(longest.children), lengthOf);
  const host = (request && hostOf(request)) ?? hostOf(longest);
  const details: Phrase[] = [];
  if (!stands) details.push(phrase`The longest was ${nameInstall(longest)}, at ${duration(toMs(lengthOf(longest)))}.`);
  if (host && request && lengthOf(request) >= lengthOf(longest) / 2) {
    details.push(
      phrase`Its request to ${code(host)} (line ${String(request.line)}) took ${duration(toMs(lengthOf(request)))}.`,
    );
  } else if (host) details.push(phrase`It came from ${code(host)}.`);
  if (stands && coveredUs(others) >= lengthOf(longest) / 50) {
    details.push(
      phrase`The other ${others.length > 1 ? counted(others.length, noun) : noun} took ${duration(toMs(coveredUs(others)))}.`,
    );
  }
  return {
    spans: steps,
    subject: phrase`Downloading and installing ${stands ? nameInstall(longest) : counted(steps.length, noun)}`,
    details,
    source: declaredAt(configuration, textOf(longest, "terraform.module")),
  };
}

function waysOf(evidence: Evidence): Way[] {
  const { run } = evidence;
  const [providers, modules] = [stepsOf(run, "provider_install"), stepsOf(run, "module_install")];
  const requests = run.spans.filter((span) => isRegistryCall(run, span));
  const ways: Way[] = [];
  if (providers.length > 0) {
    ways.push({
      ...describeSteps(evidence, providers, "provider"),
      advise: (saving) =>
        phrase`Keep a plugin cache between runs, with ${code("TF_PLUGIN_CACHE_DIR")} and a committed lock file, to save ${saving}.`,
    });
  }
  if (modules.length > 0) {
    ways.push({
      ...describeSteps(evidence, modules, "module"),
      advise: (saving) =>
        phrase`Keep ${code(".terraform/modules")} between runs to save ${saving}: a module that is already there is not fetched again.`,
    });
  }
  const slowest = greatest(requests, lengthOf);
  if (slowest) {
    const hosts = sort(groups(requests, hostOf), ([, each]) => -coveredUs(each)).filter(
      ([, each]) => coveredUs(each) >= coveredUs(requests) / 10,
    );
    const names = hosts.flatMap(([host]) => host ?? []);
    const time = duration(toMs(lengthOf(slowest)));
    ways.push({
      spans: requests,
      subject: phrase`Waiting for ${names.length > 0 ? some(names) : "a registry"}`,
      details: [
        phrase`The slowest of ${counted(requests.length, "request")} (line ${String(slowest.line)}) took ${time}, until the next line of the log.`,
      ],
      advise: (saving) =>
        phrase`Providers in a local mirror (${commandOf(run, "providers mirror DIR")}, then ${code("init -plugin-dir=DIR")}) need no registry, which saves ${saving}.`,
    });
  }
  return ways;
}

export function findInstalling(evidence: Evidence): Candidate[] {
  const { coarse } = evidence.run;
  return waysOf(evidence).map(({ spans, subject, advise, ...rest }) => {
    const stakeMs = toMs(coveredUs(spans));
    return {
      kind: "phase",
      part: "install",
      stakeMs,
      title: phrase`${subject} ${tookOfRun(evidence, stakeMs, coarse)}`,
      ...rest,
      advice: boundedAdvice(stakeMs, advise),
      estimated: coarse,
      span: greatest(spans, lengthOf),
    };
  });
}
