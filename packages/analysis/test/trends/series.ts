// Series of runs written out by hand, with real profiles. Times are in seconds.

import { trendOf } from "../../../present/src/trends/trend.ts";
import { profileOf } from "../../src/profile/profile.ts";
import { findTrend } from "../../src/trends/trend.ts";
import { at, init, resource, run, runsOf, sampled, step, walk } from "../runs.ts";

export const HOUR_MS = 3_600_000;

/** Independent resources of one type, as ten slots work through them from `start`. */
const pool = (type, count, each, start, attributes = {}) =>
  Array.from({ length: count }, (_, index) => {
    const from = start + Math.floor(index / 10) * each;
    return resource(`${type}.r[${index}]`, from, from + each, { attributes });
  });

/** Times are seconds, and `awsMiB` is the provider's peak. */
function usageOf(end, { cores = 4, quota = false, cpu = 8, bound = 0, waited = 0.1, awsMiB = 300 }) {
  const [cpu_ms, bound_ms] = [cpu * 1000, bound * 1000];
  const attributes = { "terraform.provider": "aws", "terraform.usage.memory_bytes": awsMiB * 2 ** 20 };
  return sampled(
    { cores, quota, cpu_ms, bound_ms },
    [[end, { cpu_ms, bound_ms, waited_ms: waited * 1000 }]],
    [{ name: "process_usage", timeUs: at(end), attributes }],
  );
}

/** `local` stretches all that the machine computes. `aside` is a resource beside the records, and shorter than they. */
export function plan(settings = {}) {
  const {
    type = "aws_route53_record",
    records = 50,
    each = 4,
    read = 1,
    aws = "5.80.0",
    local = 1,
    aside = 1,
    changes,
  } = settings;
  const [started, built, launched, validated] = [1, 2, 4, 5].map((time) => time * local);
  const walking = validated + read;
  const walked = walking + Math.ceil(records / 10) * each;
  const end = walked + (changes ? Math.ceil(changes.count / 10) * changes.each : 0);
  const refreshed = [...pool(type, records, each, walking), resource("aws_vpc.main", walking, walking + aside)];
  const children = [
    step("graph_build", started, built),
    init("aws", built, launched, { "terraform.provider.version": aws }),
    walk("validate", launched, validated, []),
    step("state_read", validated, walking),
    walk("plan", walking, walked, refreshed),
    ...(changes
      ? [walk("apply", walked, end, pool(changes.type ?? "aws_instance", changes.count, changes.each, walked))]
      : []),
  ];
  const { attributes, events = [] } = settings.usage ? usageOf(end, settings.usage) : {};
  return {
    root: run(end, children, { "terraform.parallelism": 11, ...attributes }, { events }),
    busyMs: end * 1000,
    changesMs: (end - walked) * 1000,
  };
}

/** Each part is how many runs, how they go, and what else they have. An hour lies between two, and the last is now. */
export async function seriesOf(...parts) {
  const all = parts.flatMap(([count, settings, more]) =>
    Array.from({ length: count }, (_, at) => [typeof settings === "function" ? settings(at) : settings, more]),
  );
  const runs = [];
  for (const [at, [settings, more]] of all.entries()) {
    const { root, ...times } = plan(settings);
    const profile = JSON.parse(JSON.stringify(profileOf((await runsOf(root))[0])));
    runs.push({
      id: `run${at}`,
      result: "success",
      startedAtMs: Date.now() - (all.length - at) * HOUR_MS,
      ...times,
      profile,
      ...more,
    });
  }
  return runs;
}

/** As a store gives them: profiles only when asked for. */
export async function trendIn(runs, period?) {
  const profilesOf = async (ids) =>
    new Map(runs.filter(({ id, profile }) => profile && ids.includes(id)).map(({ id, profile }) => [id, profile]));
  const bare = runs.map(({ profile, ...rest }) => rest);
  return trendOf({ project: "shop" }, await findTrend(bare, profilesOf, period), 40);
}
