// The manual is held to the command that it describes.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { split } from "shlex";
import { beforeAll, describe, expect, it } from "vitest";
import { brokenLinks } from "./support/links.ts";
import { repositoryRoot, tfwalk } from "./support/workspace.ts";

const read = (file) => readFileSync(path.join(repositoryRoot, file), "utf8");
const flagsIn = (text) => [...new Set(text.match(/(?<![\w-])--[a-z][a-z-]*/g))];
const pages = [
  "README.md",
  "CONTRIBUTING.md",
  ...readdirSync(path.join(repositoryRoot, "docs"), { recursive: true })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

describe("the manual", () => {
  const helpOf = new Map();
  const flagsOf = new Map();

  beforeAll(async () => {
    const help = async (...command) => (await tfwalk([...command, "--help"], { cwd: repositoryRoot })).stdout;
    const commandsIn = (text) =>
      /^Commands:$(.*?)^$/ms.exec(`${text}\n`)?.[1].match(/(?<=^ {2})(?!help)[a-z]+/gm) ?? [];
    for (const name of commandsIn(await help())) {
      helpOf.set(name, await help(name));
      const ofSubcommands = await Promise.all(commandsIn(helpOf.get(name)).map((below) => help(name, below)));
      const text = [helpOf.get(name), ...ofSubcommands].join("\n");
      flagsOf.set(name, flagsIn(text.match(/^ {2}(-\w, )?--\S+/gm).join(" ")));
    }
  });

  /** The commands and flags in a text's `tfwalk` lines that the program does not have. */
  function unknownIn(text) {
    return [...text.replaceAll("\\\n", " ").matchAll(/^\s*(?:\$ )?(?:\w+=\S+ )*tfwalk ([a-z].*)/gm)].flatMap(
      ([, line]) => {
        const [command, ...words] = split(line.replace(/ (--|#|\|) .*/, ""));
        if (!flagsOf.has(command)) return [line];
        return words.filter((word) => word.startsWith("--") && !flagsOf.get(command).includes(word));
      },
    );
  }

  it("lists every command and flag on one page, and no other", () => {
    const page = read("docs/reference/commands.md");
    const listed = flagsIn(page.match(/^\| `-[^\n]*?(?<!\\)\|/gm).join(" "));
    const real = new Set([...flagsOf.values()].flat());
    real.delete("--help");
    expect(listed.sort()).toEqual([...real].sort());
    expect([...helpOf.keys()].filter((name) => !page.includes(`\`${name}`))).toEqual([]);
  });

  it("has the reference that the flags' definitions give", async () => {
    const { stderr, exitCode } = await execa("tsx", ["scripts/command-reference.mjs", "--check"], {
      cwd: repositoryRoot,
      preferLocal: true,
      reject: false,
    });
    expect({ stderr, exitCode }).toEqual({ stderr: "", exitCode: 0 });
  });

  it("gives each command an example in its help, with flags that it has", () => {
    expect(helpOf.size).toBeGreaterThan(10);
    for (const [name, help] of helpOf) {
      const examples = help.split(/^Examples?:$/m)[1] ?? "";
      expect(examples, name).toContain(`tfwalk ${name}`);
      expect(unknownIn(examples), name).toEqual([]);
    }
  });

  it.each(pages)("%s shows only commands and flags that exist", (page) => {
    // In a console block, a line without a prompt is output, such as "tfwalk is serving".
    const code = [...read(page).matchAll(/^```(sh|console)\n(.*?)^```/gms)]
      .map(([, kind, block]) => (kind === "console" ? block.replace(/^tfwalk .*/gm, "") : block))
      .join("");
    expect(unknownIn(code)).toEqual([]);
  });

  it("gives the full name of every attribute, so that a search finds it", () => {
    const names = read("packages/model/src/attributes.ts").match(/(?<=^ {2}")[a-z_.]+(?="[:,])/gm);
    const page = read("docs/reference/spans.md");
    expect(names.length).toBeGreaterThan(100);
    expect(names.filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
  });

  it("has no link that leads nowhere", () => {
    expect(brokenLinks(repositoryRoot, pages)).toEqual([]);
  });

  it("has each page that the code points to", () => {
    const sources = ["packages", "services"].flatMap((parent) =>
      readdirSync(path.join(repositoryRoot, parent), { recursive: true })
        .filter((name) => /^[^/]+\/(src|page)\/.*\.ts$/.test(name))
        .map((name) => read(`${parent}/${name}`)),
    );
    const named = new Set(sources.join("\n").match(/docs\/[\w/-]+\.md/g));
    expect(named.size).toBeGreaterThan(0);
    expect([...named].filter((page) => !existsSync(path.join(repositoryRoot, page)))).toEqual([]);
  });
});
