import { isProjectPattern } from "@tfwalk/model/grant";
import { type Command, InvalidArgumentError } from "commander";
import { addDatabaseFlag } from "../flags/history.ts";
import { addStateFlag, type StateFlag } from "../flags/state.ts";

const MAX_PROJECTS = 100;
const MAX_ATTRIBUTES = 16;
const MAX_TEXT_LENGTH = 200;

export interface StoreFlags extends StateFlag {
  database?: string;
}

export interface CreateFlags extends StoreFlags {
  projects: string[];
  read?: boolean;
  send?: boolean;
  attribute?: Record<string, string>;
  shared?: boolean;
  rotate?: boolean;
}

const isPlain = (text: string): boolean => text.length <= MAX_TEXT_LENGTH && !/\p{C}/u.test(text);

function tokenName(text: string): string {
  if (/^[a-z\d][\w.@/-]{0,63}$/i.test(text)) return text;
  throw new InvalidArgumentError("Expected up to 64 letters, digits and any of . _ - @ /, such as payments-ci.");
}

function projects(text: string, before: string[] = []): string[] {
  const patterns = [...new Set([...before, ...text.split(",").map((pattern) => pattern.trim())])];
  if (patterns.length > MAX_PROJECTS) throw new InvalidArgumentError(`Expected at most ${MAX_PROJECTS} patterns.`);
  if (patterns.every((pattern) => isPlain(pattern) && isProjectPattern(pattern))) return patterns;
  throw new InvalidArgumentError(
    `Expected names of up to ${MAX_TEXT_LENGTH} characters, with a * only at the end, such as 'payments/*,shared/dns'.`,
  );
}

function attribute(text: string, before: Record<string, string> = {}): Record<string, string> {
  const [, name, value] = /^([a-z][\w.-]*)=(.+)$/i.exec(text) ?? [];
  if (!name || !value || !isPlain(text)) {
    throw new InvalidArgumentError(`Expected KEY=VALUE of up to ${MAX_TEXT_LENGTH} characters, such as team=payments.`);
  }
  if (name.startsWith("terraform.")) throw new InvalidArgumentError('Names that begin with "terraform." are reserved.');
  const all = { ...before, [name]: value };
  if (Object.keys(all).length > MAX_ATTRIBUTES) throw new InvalidArgumentError(`Expected at most ${MAX_ATTRIBUTES}.`);
  return all;
}

export function addTokenCommand(program: Command): void {
  const token = program.command("token").description("create, list and revoke teams' tokens for the server");
  const subcommand = (name: string, description: string) =>
    addDatabaseFlag(addStateFlag(token.command(name).description(description)));
  const actions = () => import("./token-actions.ts");

  subcommand("create", "create a token, and print it once")
    .argument("<name>", "a name that says whose token it is, such as payments-ci", tokenName)
    .requiredOption("--projects <patterns>", "the projects that it covers, such as 'payments/*,shared/dns'", projects)
    .option("--read", "let it read the runs of those projects")
    .option("--send", "let it send runs for those projects")
    .option("--attribute <key=value>", "set this attribute on every run that it sends; can be repeated", attribute)
    .option("--shared", "allow its projects to overlap those of another sending token")
    .option("--rotate", "replace the token of this name; the old one works until you revoke it with --older")
    .action(async (name: string, flags: CreateFlags, command: Command) => {
      if (!flags.read && !flags.send) command.error("error: give --read, --send or both");
      if (flags.attribute && !flags.send) command.error("error: --attribute needs --send");
      await (await actions()).create(name, flags);
    });
  subcommand("list", "list the tokens, without their secrets")
    .option("--json", "print JSON")
    .action(async (flags: StoreFlags) => (await actions()).list(flags));
  subcommand("revoke", "revoke the tokens of a name, which takes effect within seconds")
    .argument("<name>", "the token's name", tokenName)
    .option("--older", "keep the newest token, to finish a rotation")
    .action(async (name: string, flags: StoreFlags) => (await actions()).revoke(name, flags));
}
