import { describe, expect, it } from "vitest";
import * as z from "zod";
import { filterOf, filterParameters } from "../src/query/parameters.ts";
import { checked } from "../src/query/question.ts";

const read = (given) => filterOf(checked(z.strictObject(filterParameters), given));

describe("the filter of runs", () => {
  it.each([
    ["UTC", "2026-12-25", "2026-12-25T00:00Z", 24],
    ["Australia/Sydney", "2026-12-25", "2026-12-24T13:00Z", 24],
    ["Pacific/Kiritimati", "2026-12-25", "2026-12-24T10:00Z", 24],
    ["Pacific/Pago_Pago", "2026-12-31", "2026-12-31T11:00Z", 24],
    ["Asia/Kathmandu", "2026-03-01", "2026-02-28T18:15Z", 24],
    ["Europe/Berlin", "2026-10-25", "2026-10-24T22:00Z", 25],
    // Its clocks went from 23:59 to 01:00.
    ["America/Sao_Paulo", "2018-11-04", "2018-11-04T03:00Z", 23],
  ])("takes a whole day in %s", (zone, day, start, hours) => {
    const sinceMs = Date.parse(start);
    expect(read({ from: day, to: day, zone })).toMatchObject({ sinceMs, untilMs: sinceMs + hours * 3_600_000 });
  });

  it("takes values as people write them", () => {
    const given = { project: "(no project)", pullRequest: "#42", commit: "ABC12", where: " team = web=1 " };
    expect(read(given)).toMatchObject({ project: "", pullRequest: "42", commit: "abc12", where: [["team", "web=1"]] });
    expect(read({ to: "2026-12-24T09:30:00+01:00" }).untilMs).toBe(Date.parse("2026-12-24T08:30Z"));
  });

  it.each([
    [{ from: "2026-02-30" }, "from: expected a date"],
    [{ to: "2026-12-24T09:30:00" }, "to: expected a date"],
    [{ from: "2026-12-25", to: "2026-12-24" }, "is after the end"],
    [{ zone: "Sydney" }, "zone: expected a time zone"],
    [{ pullRequest: "#" }, "pullRequest: expected a number"],
    [{ where: " =web" }, "where: expected KEY=VALUE"],
  ])("refuses %o", (given, words) => expect(() => read(given)).toThrow(words));
});
