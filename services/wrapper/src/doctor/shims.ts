import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import { quote, split } from "shlex";
import { findPrograms, isShim, realProgram, scriptText } from "../find-program.ts";
import { isShimName } from "../lasting/install.ts";
import { MARK, SPOOL_VARIABLE } from "../lasting/script.ts";
import { namesIn } from "../spool/shim-directory.ts";
import { note, ok, type Result, wrong } from "./result.ts";

const isLasting = (file: string): boolean => scriptText(file)?.split("\n", 2)[1] === MARK;

const settingIn = (script: string, name: string): string | undefined =>
  split(new RegExp(`^tfwalk_${name}=(.*)`, "m").exec(script)?.[1] ?? "")[0];

/** The words by which a shim starts tfwalk. Those of 0.1.0 keep them in variables. */
const tfwalkOf = (script: string): string[] =>
  split(/"\$\((.+) as-shim 2>&1/.exec(script)?.[1] ?? "").map(
    (word) => (word.startsWith("$tfwalk_") && settingIn(script, word.slice("$tfwalk_".length))) || word,
  );

/** Asks what the shim itself asks before each run. Gives what is said in place of "ready". */
async function faultOf([command = "", ...args]: string[], timeout: number): Promise<string | undefined> {
  const env = { ...process.env, [SPOOL_VARIABLE]: undefined };
  try {
    const { stdout, stderr } = await promisify(execFile)(command, [...args, "as-shim"], { env, timeout });
    return stderr + stdout === "ready\n" ? undefined : `says "${(stderr + stdout).split("\n", 1)[0]?.slice(0, 200)}"`;
  } catch {
    return "is missing or does not start";
  }
}

async function checkName(name: string, ask: (tfwalk: string[]) => Promise<string | undefined>): Promise<Result> {
  // Under `tfwalk run`, its own shims come first and pass each call on.
  const all = findPrograms(name, process.env).filter((file) => isLasting(file) || !isShim(file));
  const shim = all.find(isLasting);
  if (!shim) return note(`${all[0]} has no shim, so only tfwalk run traces it`, "Run tfwalk shims DIRECTORY again");
  const directory = path.dirname(shim);
  if (shim !== all[0]) {
    return wrong(
      `${all[0]} comes before its shim on PATH, so it runs untraced`,
      `export PATH=${quote(directory)}:"$PATH", after anything else that changes PATH`,
    );
  }
  const script = scriptText(shim) ?? "";
  const real = realProgram(name) ?? findPrograms(settingIn(script, "last_seen") ?? "", {})[0];
  if (!real) return wrong(`${shim} finds no ${name} to start`, `Put ${name} on PATH, or remove the shim`);
  const tfwalk = tfwalkOf(script);
  const fault = await ask(tfwalk);
  if (!fault) return ok(`${shim} comes first on PATH, and starts ${real}`);
  return wrong(
    `${shim} traces nothing, because its tfwalk (${tfwalk.join(" ")}) ${fault}`,
    `tfwalk shims ${quote(directory)} ${name}${process.env.NODE_OPTIONS ? ", and check NODE_OPTIONS" : ""}`,
  );
}

export async function* checkShims({ timeout }: { timeout: number }): AsyncGenerator<Result> {
  const onPath = (process.env.PATH ?? "").split(path.delimiter).flatMap(namesIn).filter(isShimName);
  const names = [...new Set(onPath)].filter((name) => findPrograms(name, process.env).length > 0).sort();
  if (!names.some((name) => findPrograms(name, process.env).some(isLasting))) {
    return yield note(
      `no shim is on PATH, so only tfwalk run traces${names.length > 0 ? "" : ". No terraform or tofu is on PATH either"}`,
    );
  }
  const asked = new Map<string, Promise<string | undefined>>();
  function ask(tfwalk: string[]): Promise<string | undefined> {
    const answer = asked.get(String(tfwalk)) ?? faultOf(tfwalk, 2 * timeout);
    asked.set(String(tfwalk), answer);
    return answer;
  }
  const results = await Promise.all(names.map((name) => checkName(name, ask)));
  const last = results.findLast(({ status }) => status === "ok");
  if (last) last.cannotTell = "whether an alias, a full path or another program's PATH bypasses the shims";
  yield* results;
}
