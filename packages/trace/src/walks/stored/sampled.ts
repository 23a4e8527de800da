import type { Machine } from "@tfwalk/model";
import { fieldsOf, word } from "@tfwalk/model/shape";
import * as z from "zod";
import type { Child, ProcessUsage, Sampled, Stretch, UsagePoint } from "../machine/state.ts";

const [flag, text, number] = [z.literal(true).optional(), z.string(), z.number()];

export const sampledShape = fieldsOf<Sampled>({
  machine: fieldsOf<Machine>({
    cores: number,
    quota: flag,
    memoryLimitBytes: number.optional(),
    tunesGc: flag,
    countsKills: flag,
    partial: flag,
  }).optional(),
  points: z.array(
    fieldsOf<UsagePoint>({
      atUs: number,
      durationMs: number,
      cpuMs: number,
      waitedMs: number,
      boundMs: number,
      memoryBytes: number.optional(),
      privateBytes: number.optional(),
      name: text.optional(),
    }),
  ),
  peakPrivateBytes: number,
  totals: z.array(
    fieldsOf<ProcessUsage>({ name: text, provider: text.optional(), cpuMs: number, peakMemoryBytes: number }),
  ),
  children: z.array(
    fieldsOf<Child>({
      id: text,
      spanId: text,
      name: text,
      program: text,
      parent: text.optional(),
      provider: text.optional(),
      startUs: number,
      line: number,
      candidates: z.array(text).optional(),
      end: z.strictObject({ seenUs: number, goneUs: number, cpuMs: number }).optional(),
    }),
  ),
  childrenSeen: number,
  connections: z.array(
    fieldsOf<Stretch>({
      state: word(),
      address: text,
      port: number,
      name: text,
      provider: text.optional(),
      child: text.optional(),
      sinceUs: number,
      atUs: number.optional(),
    }),
  ),
  memoryKillsUs: z.array(number),
});
