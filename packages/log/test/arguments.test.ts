import { expect, it } from "vitest";
import { modeOf, parseArguments } from "../src/core/arguments.ts";
import { LogReader } from "../src/reader.ts";

function mode(line: string): string {
  const [command = "", ...words] = line.split(" ");
  return modeOf(command, parseArguments(words));
}

it.each([
  ["plan -out p -var -destroy -lock=false", "normal"],
  ["plan -refresh=false -refresh=true -destroy=false", "normal"],
  ["apply -var-file dev.tfvars -parallelism 3", "normal"],
  ["plan --refresh=0 -destroy", "-destroy -refresh=false"],
  ["apply -refresh-only", "-refresh-only"],
  ["apply -lock-timeout 1m p", "saved plan"],
  ["plan -target-file /tmp/list", "-target-file"],
])("%s has the mode %s", (line, expected) => expect(mode(line)).toBe(expected));

it("tells targets apart by their blocks, in any order, and not by their keys", () => {
  const both = mode('plan -target=a.b["one"] -target module.c');
  expect(both).toMatch(/^-target:[0-9a-f]{7}$/);
  expect(mode('plan -target=module.c -target=a.b["t\\"]wo"]')).toBe(both);
  expect(mode("plan -target=module.c")).not.toBe(both);
});

function commandOf(words) {
  const stamp = "2026-01-01T00:00:00.000Z [INFO]  ";
  const log = `${stamp}Terraform version: 1.15.5\n${stamp}CLI command args: []string{"plan", ${words}}\n`;
  const reader = new LogReader({ source: "test" });
  const events = [...reader.push(Buffer.from(log)), ...reader.finish()].flatMap((batch) => batch.events);
  return events.find(({ kind }) => kind === "command");
}

it.each([
  [String.raw`"-target=module.app[\"s3cr3t\"]", "-target", "aws_vpc.main[0]"`, ["module.app", "aws_vpc.main"]],
  // Part of the list would make the rest look unneeded.
  ['"-target=module.app", "-target=hunter2"', undefined],
  ['"-target=module.app", "-target-file=more"', undefined],
])("gives the targets of %s", (words, targets) => {
  expect(commandOf(words).targets).toEqual(targets);
});

it("keeps a target's key out of the mode that a log gives", () => {
  const modeWith = (key) => commandOf(String.raw`"-target=module.app[\"${key}\"]"`).mode;
  expect(modeWith("blue")).toBe(modeWith("green"));
});
