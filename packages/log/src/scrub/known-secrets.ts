import { MASK } from "./mask.ts";

/** Anything shorter would be found by chance in ordinary words and numbers. */
const SHORTEST_SECRET = 4;
const SHORTEST_INSIDE_WORDS = 8;
/** The allow-list takes it for a small number, so free text loses it where it is a whole word. */
const SHORT_NUMBER = /^\d{3}$/;

const CREDENTIAL_VARIABLE =
  /^TF_VAR_|^TF_TOKEN_|^OTEL_.*_HEADERS$|SECRET|TOKEN|PASSW|PASSPHRASE|CREDENTIAL|PRIVATE|WEBHOOK|CONN(?:ECTION)?_STR|(?:^|_)(?:KEY|APIKEY|PASS|PAT|AUTH|DSN|SAS)(?:_|$)/i;
const VALUE_FLAG = /^--?(var|backend-config)(?:=(.*))?$/s;

export interface KnownSecret {
  /** Where it came from: an environment variable, `var.NAME` or `backend-config.NAME`. */
  name: string;
  value: string;
}

function assigned(flag: string | undefined, assignment: string): KnownSecret[] {
  const at = assignment.indexOf("=");
  return at < 0 ? [] : [{ name: `${flag}.${assignment.slice(0, at).trim()}`, value: assignment.slice(at + 1) }];
}

function flagValues(argv: readonly string[]): KnownSecret[] {
  return argv.flatMap((argument, index) => {
    const flag = VALUE_FLAG.exec(argument);
    if (flag) return assigned(flag[1], flag[2] ?? argv[index + 1] ?? "");
    // A whole command line in one argument, as after `sh -c` or in TF_CLI_ARGS.
    const inline = argument.matchAll(/(?:^|\s)--?(var|backend-config)[= ]+((?:'[^']*'|"[^"]*"|[^\s'"])+)/g);
    return [...inline].flatMap((match) => assigned(match[1], (match[2] ?? "").replace(/'([^']*)'|"([^"]*)"/g, "$1$2")));
  });
}

/** An error quotes one element of a list or map, or one line of a key, as readily as the whole. */
const partsOf = (value: string): string[] => [
  value,
  ...[...value.matchAll(/"((?:[^"\\]|\\.){1,4096})"(?!\s{0,8}[:=])/g)].map((match) => match[1] ?? ""),
  ...value.split("\n").map((line) => line.trim()),
];

/** The values of `-var`, `-backend-config`, `TF_VAR_*` and credential variables. */
export function secretsOf(argv: readonly string[], env: NodeJS.ProcessEnv): KnownSecret[] {
  const variables = Object.entries(env).map(([name, value]) => ({ name, value: value ?? "" }));
  return [
    ...flagValues(argv),
    ...flagValues(variables.filter(({ name }) => name.startsWith("TF_CLI_ARGS")).map(({ value }) => value)),
    ...variables.filter(({ name }) => CREDENTIAL_VARIABLE.test(name)),
  ].flatMap(({ name, value }) =>
    [...new Set(partsOf(value))]
      .filter((part) => part.length >= SHORTEST_SECRET || SHORT_NUMBER.test(part))
      .map((part) => ({ name, value: part })),
  );
}

/** `env`, `var.env` and `TF_VAR_env` are one variable, however it was given its value. */
const variableOf = (name: string): string => name.replace(/^(?:TF_VAR_|var\.)/, "");

/** A value stays secret while any variable that has it was not named. */
export function withoutNamed(secrets: readonly KnownSecret[], names: readonly string[]): KnownSecret[] {
  const named = new Set(names.map(variableOf));
  return secrets.filter(({ name }) => !named.has(variableOf(name)));
}

function spellingsOf(secret: string): string[] {
  const wellFormed = Buffer.from(secret).toString();
  const escaped = JSON.stringify(secret).slice(1, -1);
  const inUrl = encodeURIComponent(wellFormed);
  const inQuery = new URLSearchParams({ v: wellFormed }).toString().slice(2);
  const inBase64 = Buffer.from(secret).toString("base64").replaceAll("=", "");
  const inKey = escaped.replace(/([$%])\{/g, "$1$1{");
  return [
    secret,
    escaped,
    inKey,
    JSON.stringify(escaped).slice(1, -1),
    secret.replaceAll('"', '\\"'),
    inUrl,
    inQuery,
    inBase64,
  ];
}

const isWordCharacter = (character: string | undefined): boolean => /[\dA-Za-z]/.test(character ?? "");

/** Masks these values, as they are and as URLs, JSON and base64 spell them. */
export function knownSecretMasker(secrets: readonly string[]): (text: string) => string {
  const spellings = [...new Set(secrets.filter((secret) => secret.length >= SHORTEST_SECRET).flatMap(spellingsOf))];
  spellings.sort((a, b) => b.length - a.length);
  return (text) =>
    spellings.reduce(
      (masked, spelling) =>
        masked.replaceAll(spelling, (found, at: number) => {
          const insideWord = isWordCharacter(masked[at - 1]) || isWordCharacter(masked[at + found.length]);
          return insideWord && found.length < SHORTEST_INSIDE_WORDS ? found : MASK;
        }),
      text,
    );
}
