import fc from "fast-check";
import { expect, it } from "vitest";
import { recordedLogs } from "../../../test/support/log-files.ts";
import { tinyLog } from "../../../test/support/tiny-log.ts";
import { LogReader } from "../src/index.ts";
import { ByteOpenings } from "../src/text/byte-openings.ts";
import { prefixOf, shapeOf, streamKeyOf } from "../src/text/prefix.ts";

function read(text, options = {}) {
  const reader = new LogReader({ source: "test", timezone: "UTC", ...options });
  const events = [...reader.push(Buffer.from(text, "latin1")), ...reader.finish()].flatMap((batch) => batch.events);
  return JSON.stringify(events);
}

/** A line with a colour code is never offered to the short cut. */
const theLongWay = (text) => read(text.replaceAll("\n", "\x1b[0m\n"));

it.each(recordedLogs())("reads $name as the long way does", ({ bytes }) => {
  expect(read(bytes.toString("latin1"))).toBe(theLongWay(bytes.toString("latin1")));
});

const PREFIXES = {
  "a stamp": (at) => `2027-01-04T10:00:${String(at % 60).padStart(2, "0")}.${1_000_000 + at}Z `,
  "a line number": (at) => `${String(at + 1).padStart(6)}\t`,
  "a container's name": () => "terraform-1  | ",
  "a name that changes": (at) => `step-${Math.floor(at / 500)} | `,
  "a table's bars": () => "| ",
};
const prefixed = (text, prefixAt) =>
  text
    .split("\n")
    .map((line, at) => prefixAt(at) + line)
    .join("\n");

it.each(recordedLogs())("reads $name behind each kind of prefix as the long way does", ({ bytes }) => {
  for (const [kind, prefixAt] of Object.entries(PREFIXES)) {
    const text = prefixed(bytes.toString("latin1"), prefixAt);
    expect(read(text), kind).toBe(theLongWay(text));
  }
});

it("takes a prefix for an earlier one only if both have the same shape and stream", () => {
  const piece = fc.constantFrom("0", "1", "12", ":", ".", " ", "-", "web", "2027-01-04T", "10:00:0", "Z", "|", "\t");
  const withOtherDigits = (text, digits) => text.replace(/\d/g, (digit, at) => digits[at] ?? digit);
  fc.assert(
    fc.property(
      fc.string({ unit: piece, maxLength: 8 }),
      fc.array(fc.option(fc.nat(9), { freq: 2 })),
      (one, digits) => {
        for (const text of [one, withOtherDigits(one, digits)])
          expect(prefixOf(`${text}rest`, text.length)).toMatchObject({ shape: shapeOf(text), key: streamKeyOf(text) });
      },
    ),
    { numRuns: 2000 },
  );
});

it.each(recordedLogs())("reads $name the same with one name remembered as with all", ({ bytes }) => {
  expect(read(bytes.toString("latin1"), { cachedNames: 1 })).toBe(read(bytes.toString("latin1")));
});

it("reads whatever falls among the rows of a dump as the long way does", () => {
  const log = tinyLog();
  const opening = log.start() + log.line("TRACE", "first");
  const lines = [
    log.line("TRACE", "Completed graph transform *tofu.RootTransformer with new graph:"),
    log.line("TRACE", "Completed graph transform *tofu.RootTransformer (no changes)"),
    log.line("DEBUG", "Starting graph walk: walkPlan"),
    log.begin("a"),
    log.end("a"),
    "  null_resource.a - *tofu.NodeValidatableResource\n",
    "    null_resource.b - *tofu.NodeValidatableResource\n",
    '  null_resource.c["a:b"] - *tofu.NodeValidatableResource\n',
    `  x - * ${log.end("a")}`,
    "  ------\n",
    "panic: no\n",
    "goroutine 1 [running]:\n",
    "  main.f - *x /a/b.go\n",
  ];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...lines), { maxLength: 30, size: "max" }), (chosen) => {
      const text = opening + chosen.join("") + lines[2];
      expect(read(text)).toBe(theLongWay(text));
    }),
    { numRuns: 300 },
  );
});

it("finds the longest opening that fits before the end", () => {
  const word = (minLength) => fc.string({ unit: fc.constantFrom("a", "b"), minLength, maxLength: 11 });
  fc.assert(
    fc.property(
      fc.uniqueArray(word(4), { minLength: 1 }),
      fc.nat(),
      word(0),
      fc.nat(22),
      (openings, pick, rest, cut) => {
        const text = `x${openings[pick % openings.length]}${rest}`;
        const end = Math.min(text.length, cut + 1);
        const [longest] = openings
          .filter((each) => text.slice(1, end).startsWith(each))
          .sort((a, b) => b.length - a.length);
        const view = new DataView(new TextEncoder().encode(text).buffer);
        expect(new ByteOpenings(openings).find(view, 1, end)).toBe(openings.indexOf(longest));
      },
    ),
    { numRuns: 1000 },
  );
});
