// Which edition's rules each run of a partition is assembled by. It is kept in Kafka's commit, so it outlasts Redis.
import { type EarlierEditions, EDITION, editionAt, FIRST_EDITION } from "@tfwalk/model";

export interface Editions {
  /** That of runs which begin from now on. */
  current: number;
  earlier: EarlierEditions;
}

/** A commit's metadata holds 4,096 bytes. Only as many changes of edition within one open run could pass this. */
const MAX_EARLIER = 100;

const protocolOf = (edition: number): string => `tfwalk-edition-${edition}`;
const LATER_EDITIONS = Array.from({ length: EDITION - FIRST_EDITION }, (_, index) => EDITION - index);

/**
 * What a parser offers its consumer group, best first. Kafka picks the best that every member has, so during a rolling
 * upgrade no run is begun by rules that the replica which takes it over might lack. The first edition offers none.
 */
export const GROUP_PROTOCOLS = LATER_EDITIONS.map(protocolOf);

export const editionOfGroup = (protocol: string): number =>
  LATER_EDITIONS.find((edition) => protocolOf(edition) === protocol) ?? FIRST_EDITION;

/** After a rollback a run may be of a later edition than this build's, which is then the nearest. */
export const editionOfRun = ({ current, earlier }: Editions, firstOffset: bigint): number =>
  Math.min(EDITION, editionAt([...earlier, { edition: current, before: Infinity }], Number(firstOffset)));

/**
 * @param end the partition's end when it changed hands. Its last owner may have produced spans of any record before
 * that, whatever it had committed.
 */
export function changeEdition(editions: Editions, current: number, end: bigint): Editions {
  if (editions.current === current) return editions;
  return { current, earlier: [...editions.earlier, { edition: editions.current, before: Number(end) }] };
}

/** Leaves out what no rebuild will need. It is empty for the first edition, whose parsers read nothing else. */
export function writeEditions({ current, earlier }: Editions, rebuildFrom: bigint): string {
  const needed = earlier.filter(({ before }) => before > rebuildFrom).slice(-MAX_EARLIER);
  if (needed.length === 0 && current === FIRST_EDITION) return "";
  return `editions=${[...needed.map(({ edition, before }) => `${edition}<${before}`), current].join(",")}`;
}

export function readEditions(remark = ""): Editions {
  const [, earlier = "", current = FIRST_EDITION] = /(?:^| )editions=((?:\d+<\d+,)*)(\d+)(?: |$)/.exec(remark) ?? [];
  return {
    current: Number(current),
    earlier: [...earlier.matchAll(/(\d+)<(\d+)/g)].map(([, edition, before]) => ({
      edition: Number(edition),
      before: Number(before),
    })),
  };
}
