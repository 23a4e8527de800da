/** What a service commits as an offset's metadata. */
export interface CommitNote {
  /** How far the group had got. Absent if another tool set the offset. */
  handled?: bigint;
  /** What else the service has to remember even without Redis. */
  remark?: string;
}

export const writeCommitNote = (handled: bigint, remark?: string): string =>
  `handled=${handled}${remark ? ` ${remark}` : ""}`;

export function readCommitNote(metadata: string | null | undefined): CommitNote {
  const [, handled, remark] = /^handled=(\d+)(?: (.+))?$/.exec(metadata ?? "") ?? [];
  return { handled: handled === undefined ? undefined : BigInt(handled), remark };
}
