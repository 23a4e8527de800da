import type { HttpEventBody } from "../events/http-events.ts";
import type { Direction, WireDump } from "../plugin/state.ts";
import type { LineContext } from "../runs/log-stream.ts";
import type { Scrubber } from "../scrub/scrubber.ts";

type Opened = { direction: Direction; pair?: string; operation?: string } | { events: HttpEventBody[] };

/** For what a provider's lines say beyond their HTTP form. */
export interface DumpFamily {
  name: string;
  /** Recognises the line that announces a dump, or one that is an event by itself. */
  open(message: string, context: LineContext, provider: string): Opened | undefined;
  /** Turns a line of a dump that is not as it went over the wire into those that it stands for. */
  asOnWire?(line: string, dump: WireDump, scrub: Scrubber): string[];
}
