// Writes the commands and flags into the manual, from the program's own definitions. test/manual.test.ts runs it with --check.
import { readFileSync, writeFileSync } from "node:fs";
import { markdownTable } from "markdown-table";
import { createProgram } from "../services/cli/src/commands/all.ts";

const PAGE = new URL("../docs/reference/commands.md", import.meta.url);
const GENERATED = /(?<=<!-- Generated [^>]*>\n).*(?=<!-- End of )/s;
const WORTH_A_LINK = 25;
const WORTH_LISTING = 6;

const program = createProgram();
const help = program.createHelp();
const list = new Intl.ListFormat("en-GB");

const code = (text) => `\`${text}\``;
const link = (text, heading) => `[${text}](#${heading.toLowerCase().replaceAll(" ", "-")})`;
const table = (rows) => markdownTable(rows.map((row) => row.map((cell) => cell.replaceAll("|", "\\|"))));
const nameOf = (command) => (command.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name());
const groupOf = (option) => option.helpGroupHeading?.replace(/:$/, "");
const withSubcommands = (command) =>
  help
    .visibleCommands(command)
    .filter((below) => command.commands.includes(below))
    .flatMap((below) => [below, ...withSubcommands(below)]);

/** A help text as sentences, in which flags, variables, paths and addresses are code. */
function sentence(text) {
  const literal = /`[^`]+`|'[^']+'(?!\w)|(?<![^\s(])(-|[A-Z]+_|~?\/|\w+:\/\/|\S*[{=])(\S*[^\s,;)])?/g;
  const marked = text.replace(literal, (word) => (word.startsWith("`") ? word : code(word)));
  const clauses = marked.replace(/ \((default: .*)\)$/, "; $1").split("; ");
  return clauses.map((clause) => `${clause[0].toUpperCase()}${clause.slice(1)}.`).join(" ");
}

function termOf(argument) {
  const name = argument.name() + (argument.variadic ? "..." : "");
  return argument.required ? `<${name}>` : `[${name}]`;
}

function rowOf(option) {
  const fallback = option.defaultValueDescription ?? option.defaultValue;
  const facts = [
    sentence(option.description),
    option.argChoices && `One of ${option.argChoices.map(code).join(", ")}.`,
    fallback !== undefined && `Default: ${code(fallback)}.`,
    option.mandatory && "Required.",
  ];
  return [code(option.flags) + (option.envVar ? "" : " †"), facts.filter(Boolean).join(" ")];
}

const commands = withSubcommands(program);
const shared = new Map();
for (const option of commands.flatMap((command) => command.options).filter(groupOf)) {
  if (!shared.has(groupOf(option))) shared.set(groupOf(option), new Map());
  shared.get(groupOf(option)).set(option.long, option);
}

/** One flag can mean different things to different commands, so two options are the same only if their rows are. */
const has = (command, option) => command.options.some((own) => rowOf(own).join() === rowOf(option).join());

/** The command whose table describes an option that is in no group: the first that has it, unless it takes only a few words. */
const homeOf = (option, command) =>
  option.description.length < WORTH_A_LINK ? command : commands.find((first) => has(first, option));

/** An earlier command whose options are exactly those that this one borrows, if they are too many to list again. */
function modelOf(command) {
  const borrowed = command.options.filter((option) => groupOf(option) || homeOf(option, command) !== command);
  if (borrowed.length <= WORTH_LISTING) return undefined;
  return commands
    .slice(0, commands.indexOf(command))
    .find((earlier) => earlier.options.length === borrowed.length && borrowed.every((option) => has(earlier, option)));
}

/** Links to the options that are described elsewhere: another command's, a group that it takes whole, or else each flag. */
function sharedFlagsOf(command) {
  const model = modelOf(command);
  if (model) return `all the options of ${link(code(model.name()), nameOf(model))}`;
  const groups = [...shared.keys()].filter(
    (group) => command.options.filter((option) => groupOf(option) === group).length === shared.get(group).size,
  );
  const flags = command.options
    .filter((option) => (groupOf(option) ? !groups.includes(groupOf(option)) : homeOf(option, command) !== command))
    .map((option) => link(code(option.long), groupOf(option) ?? nameOf(homeOf(option, command))));
  const parts = [
    flags.length > 0 && list.format(flags),
    groups.length > 0 && `the ${list.format(groups.map((group) => link(group.split(" ")[0], group)))} options`,
  ].filter(Boolean);
  return parts.length > 0 && parts.join(", and ");
}

function sectionOf(command) {
  const rows = [
    ...command.registeredArguments.map((argument) => [code(termOf(argument)), sentence(argument.description)]),
    ...command.options.filter((option) => !groupOf(option) && homeOf(option, command) === command).map(rowOf),
  ];
  const others = sharedFlagsOf(command);
  return [
    `### ${nameOf(command)}`,
    sentence(command.description()),
    rows.length > 0 && table([["Option", "Meaning"], ...rows]),
    others && `It ${rows.length > 0 ? "also takes" : "takes"} ${others}.`,
  ];
}

const blocks = [
  "## The commands",
  commands
    .filter((command) => command.parent === program)
    .map((command) => link(code(command.name()), nameOf(command)))
    .join(" · "),
  ...commands.flatMap(sectionOf),
  "## Shared options",
  ...[...shared].flatMap(([group, all]) => [
    `### ${group}`,
    table([["Option", "Meaning"], ...[...all.values()].map(rowOf)]),
  ]),
];

const page = readFileSync(PAGE, "utf8");
if (!GENERATED.test(page))
  throw new Error("docs/reference/commands.md has lost the comments around its generated part");
const fresh = page.replace(GENERATED, () => `\n${blocks.filter(Boolean).join("\n\n")}\n\n`);
if (!process.argv.includes("--check")) writeFileSync(PAGE, fresh);
else if (fresh !== page) {
  console.error("docs/reference/commands.md is out of date. Run: npm run generate");
  process.exitCode = 1;
}
