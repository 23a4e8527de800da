// A position as it is stored. docs/internals/formats.md says what a change to its shape takes.

import { isLogEvent, type LogEvent, type RunEvents } from "@tfwalk/log";
import { restoreSnapshot } from "@tfwalk/log/stored";
import { type Format, fieldsOf, openStored } from "@tfwalk/model/shape";
import * as z from "zod";
import type { Fingerprint } from "./cursor.ts";
import type { Position } from "./position.ts";

/** Unlike a damaged position, it would be of use to the release that wrote it, so it is not set aside. */
export class LaterFormatError extends Error {}

const count = z.int().nonnegative();

/** The reader's snapshot has a format of its own. */
const POSITION: Format<Omit<Position, "reader">> = {
  name: "position",
  version: 2,
  shape: fieldsOf<Omit<Position, "reader">>({
    // It becomes part of a file's name.
    id: z.string().regex(/^[\w-]+$/),
    path: z.string().min(1),
    identity: z.string(),
    source: z.string(),
    generation: count,
    fingerprint: fieldsOf<Fingerprint>({ end: count, sha256: z.string() }),
    shift: count,
    refused: z.literal(true).optional(),
    pending: z
      .array(
        fieldsOf<RunEvents>({
          runId: z.string(),
          first: count,
          events: z.array(z.custom<LogEvent>(isLogEvent)),
          silentMs: z.number().optional(),
          behind: z.literal(true).optional(),
        }),
      )
      .optional(),
  }),
  migrations: { 1: ({ edition: _, earlierEditions: __, ...position }: Record<string, unknown>) => position },
};

export const storedPosition = (position: Position): string =>
  JSON.stringify({ ...position, version: POSITION.version });

function fieldsIn(text: string): Record<string, unknown> {
  try {
    return { ...JSON.parse(text) };
  } catch {
    throw new Error("The position is damaged (it is not JSON).");
  }
}

export function restorePosition(text: string): Position {
  const { version, reader, ...fields } = fieldsIn(text);
  try {
    const position = openStored(POSITION, version, fields);
    return reader === undefined ? position : { ...position, reader: restoreSnapshot(reader) };
  } catch (error) {
    // Damage always has a cause.
    throw (error as Error).cause ? error : new LaterFormatError((error as Error).message);
  }
}
