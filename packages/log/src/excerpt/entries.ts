// A line of any form that tfwalk reads, taken apart just enough to tell whose it is.
import { readJsonHead } from "../routing/json-record.ts";
import { type Envelopes, openEnvelope, parseObject } from "../text/envelopes.ts";
import { blankHead, findRecord } from "../text/head.ts";
import { endOfContent, matchPrefix, prefixOf } from "../text/prefix.ts";

export interface Entry {
  /** The line, without what was put around it. */
  text: string;
  /** Equal for the lines of one process. */
  stream: string;
  /** Absent if the line continues a record. */
  record?: {
    /** Its first line. */
    message: string;
    /** The plugin that wrote it. */
    plugin?: string;
    /** It is JSON, so nothing continues it. */
    whole: boolean;
  };
  requestId?: string;
}

const PLUGIN = /^(?:(?:provider|plugin)\.[^\s:]+|plugin: [^\s:]+(?=:)|terraform-provi[^\s:]+):? ?/;
const REQUEST_ID = /(?:^| )tf_req_id="?([\da-f-]{36})/;
const RECENT_SHAPES = 16;

export class EntryReader {
  readonly #head = blankHead();
  readonly #envelopes: Envelopes = {};
  /** Of the latest records' prefixes, the newest first. */
  #shapes: string[] = [];

  /** One line holds several if it is an envelope. */
  read(line: string): Entry[] {
    const envelopes = this.#envelopes;
    const mayBeBody = !envelopes.inUse && this.#shapes.length > 0;
    const opened = mayBeBody && line.startsWith("{") ? undefined : openEnvelope(line, envelopes);
    if (opened?.lines.some((inner) => findRecord(inner, 0, this.#head) >= 0)) envelopes.inUse = true;
    return (opened && envelopes.inUse ? opened.lines : [line]).map((inner) => this.#entryOf(inner));
  }

  #entryOf(line: string): Entry {
    const continued = this.#asContinuation(line);
    // A quoted body can hold whole log lines, which are not this log's.
    if (continued.text.startsWith("  | ")) return continued;
    const at = line.includes(":") ? findRecord(line, 0, this.#head) : -1;
    const prefix = line.slice(0, Math.max(at, 0));
    const text = line.slice(prefix.length, endOfContent(line, prefix));
    const found = at < 0 ? undefined : text.startsWith("{") ? this.#json(text) : this.#text(text, at);
    // Field by field: to spread an object costs more than the rest of a line's reading.
    if (!found)
      return { text: continued.text, stream: continued.stream, requestId: REQUEST_ID.exec(continued.text)?.[1] };
    const { shape, key } = prefixOf(line, at);
    if (shape !== this.#shapes[0]) {
      this.#shapes = [shape, ...this.#shapes.filter((other) => other !== shape)].slice(0, RECENT_SHAPES);
    }
    return { text, stream: key, record: found.record, requestId: found.requestId };
  }

  #text(text: string, prefixLength: number): Partial<Entry> {
    const message = text.slice(this.#head.messageAt - prefixLength);
    const plugin = PLUGIN.exec(message)?.[0];
    if (!plugin) return { record: { message, whole: false } };
    return {
      record: { message: message.slice(plugin.length), plugin: plugin.replace(/:? ?$/, ""), whole: false },
      requestId: REQUEST_ID.exec(message)?.[1],
    };
  }

  #json(text: string): Partial<Entry> | undefined {
    const object = parseObject(text);
    if (!object || !readJsonHead(object, this.#head)) return undefined;
    const [plugin, requestId] = [object["@module"], object.tf_req_id].map((v) =>
      typeof v === "string" ? v : undefined,
    );
    return { record: { message: object["@message"].split("\n", 1)[0] ?? "", plugin, whole: true }, requestId };
  }

  #asContinuation(line: string): Entry {
    for (const shape of this.#shapes) {
      const prefix = shape ? matchPrefix(line, shape) : undefined;
      if (prefix === undefined) continue;
      return { text: line.slice(prefix.length, endOfContent(line, prefix)), stream: prefixOf(line, prefix.length).key };
    }
    return { text: line, stream: "" };
  }
}
