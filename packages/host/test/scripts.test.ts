import { chownSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { setFlagsFromString } from "node:v8";
import { expect, it, onTestFinished } from "vitest";
import { scratchDirectory, writeFiles } from "../../../test/support/workspace.ts";
import { scriptsBeside } from "../src/scripts.ts";

function installed() {
  const directory = scratchDirectory();
  writeFiles(directory, {
    "main.cjs": 'exports.answer = () => require("./part.cjs").word() + require("node:path").posix.sep;',
    "part.cjs": 'exports.word = () => "old";',
  });
  const bytecode = path.join(directory, "bytecode");
  return {
    directory,
    bytecode,
    keptFile: () => path.join(bytecode, readdirSync(bytecode)[0], "part.cjs"),
    use(meanwhile = () => {}) {
      const { load, keepBytecode } = scriptsBeside(pathToFileURL(path.join(directory, "tfwalk.js")).href);
      const answer = load("./main.cjs").answer();
      meanwhile();
      keepBytecode();
      return answer;
    },
  };
}

it("keeps the bytecode of a script's first uses, and then writes no more", () => {
  const { use, keptFile } = installed();
  const writtenAt = Array.from({ length: 6 }, () => {
    expect(use()).toBe("old/");
    return statSync(keptFile(), { bigint: true }).ctimeNs;
  });
  expect(writtenAt[3]).toBeGreaterThan(writtenAt[0]);
  expect(writtenAt[5]).toBe(writtenAt[3]);
});

it("runs a script that was changed and kept its length", () => {
  const { use, directory } = installed();
  use();
  writeFiles(directory, { "part.cjs": 'exports.word = () => "new";' });
  expect(use()).toBe("new/");
});

it.each([
  ["altered", (kept) => Buffer.from(kept.toString("latin1").replace("old", "bad"), "latin1")],
  ["cut short", (kept) => kept.subarray(0, 100)],
  ["emptied", () => ""],
])("replaces bytecode that was %s", (_, damage) => {
  const { use, keptFile } = installed();
  for (let uses = 0; uses < 4; uses++) use();
  writeFileSync(keptFile(), damage(readFileSync(keptFile())));
  expect(use()).toBe("old/");
  expect(readFileSync(keptFile(), "latin1")).toContain("old");
});

it("lets nobody else write the bytecode, whatever the umask", () => {
  const { use, bytecode, keptFile } = installed();
  const umask = process.umask(0);
  onTestFinished(() => void process.umask(umask));
  use();
  expect([bytecode, path.dirname(keptFile()), keptFile()].map((file) => statSync(file).mode & 0o022)).toEqual([
    0, 0, 0,
  ]);
});

it("keeps no bytecode under other flags than it was loaded with", () => {
  const { use, bytecode } = installed();
  onTestFinished(() => setFlagsFromString("--turbo-inlining"));
  use(() => setFlagsFromString("--no-turbo-inlining"));
  expect(existsSync(bytecode)).toBe(false);
});

it("goes on where the bytecode cannot be kept", () => {
  const { use, bytecode } = installed();
  writeFileSync(bytecode, "");
  expect([use(), use()]).toEqual(["old/", "old/"]);
});

it.runIf(process.geteuid?.() === 0)("leaves nothing of root's in another user's installation", () => {
  const { use, directory, bytecode } = installed();
  chownSync(directory, 65534, 65534);
  expect([use(), existsSync(bytecode)]).toEqual(["old/", false]);
});
