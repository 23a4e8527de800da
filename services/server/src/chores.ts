import type { Sources } from "./sources.ts";

/** Work that nobody asks for. Each replica does it, in the pool of threads, at its start and then again and again. */
export interface Chore {
  /** Completes "Cannot …". */
  what: string;
  /** The pause between the end of one turn and the next. */
  everyMs: number;
  /** Whether these flags call for it. By default they do. */
  wanted?(options: Sources["options"]): boolean;
  run(sources: Sources): Promise<void>;
}

export const CHORES: Chore[] = [];
