import { type Format, fieldsOf, openStored, word } from "@tfwalk/model/shape";
import * as z from "zod";
import type { Source } from "../report-types.ts";
import {
  type AppliedChanges,
  type ChangeTime,
  type Item,
  type Items,
  PROFILE_VERSION,
  type ProfileFinding,
  type ProfileProvider,
  type ProfileUsage,
  type RunProfile,
} from "./profile-types.ts";

const [text, number] = [z.string(), z.number()];
const source = fieldsOf<Source>({ file: text, line: number }).optional();

const item = fieldsOf<Item>({
  name: text,
  activity: text.optional(),
  isData: z.boolean().optional(),
  type: text.optional(),
  provider: text.optional(),
  count: number,
  totalMs: number,
  wallMs: number,
  longestMs: number.optional(),
  slackMs: number.optional(),
  gainMs: number.optional(),
  medianMs: number.optional(),
  source,
});
const items = fieldsOf<Items>({ top: z.array(item), cutMs: number.optional() });

const finding = fieldsOf<ProfileFinding>({
  rule: text,
  stakeMs: number,
  advice: fieldsOf<NonNullable<ProfileFinding["advice"]>>({
    id: word(),
    subject: text.optional(),
    savingMs: number,
  }).optional(),
  source,
  facts: z.record(text, z.unknown()).optional(),
  cause: fieldsOf<NonNullable<ProfileFinding["cause"]>>({ key: text, name: text }).optional(),
});

const FORMAT: Format<RunProfile> = {
  name: "profile of a run",
  version: PROFILE_VERSION,
  migrations: {
    // It had only the findings that name a cause, whose kinds are their rules.
    1: ({ findings, ...profile }: { findings: { kind: string; key: string; name: string }[] }) => ({
      ...profile,
      version: 2,
      findings: findings.map(({ kind, key, name, ...rest }) => ({ ...rest, rule: kind, cause: { key, name } })),
    }),
  },
  shape: fieldsOf<RunProfile>({
    version: z.literal(PROFILE_VERSION),
    core: text.optional(),
    parallelism: number,
    coarse: z.boolean(),
    estimated: z.boolean(),
    partsMs: z.record(text, number),
    refreshed: number,
    changed: number,
    depth: number.optional(),
    queuedMs: number.optional(),
    usage: fieldsOf<ProfileUsage>({
      cpuMs: number,
      cores: number,
      quota: z.boolean(),
      boundMs: number,
      peakMemoryBytes: number.optional(),
      starvedMs: number.optional(),
    }).optional(),
    providers: z.array(
      fieldsOf<ProfileProvider>({
        name: text,
        version: text.optional(),
        launches: number,
        totalMs: number,
        maxMs: number,
        peakMemoryBytes: number.optional(),
      }),
    ),
    resources: items,
    hiddenBlocks: items.optional(),
    types: items,
    operations: items,
    findings: z.array(finding),
    applied: fieldsOf<AppliedChanges>({
      times: z.array(
        fieldsOf<ChangeTime>({
          address: text,
          action: text,
          ms: number,
          ownMs: number.optional(),
          turnMs: number.optional(),
          waitMs: number.optional(),
        }),
      ),
      saveMs: number.optional(),
      starts: z.array(z.object({ name: text, ms: number })).optional(),
    }).optional(),
  }),
};

/** From its parsed JSON. Throws if it is damaged, or from a later release. */
export const openProfile = (stored: unknown): RunProfile =>
  openStored(FORMAT, (stored as Partial<RunProfile> | null)?.version, stored);
