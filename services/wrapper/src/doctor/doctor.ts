// Checks the set-up that `tfwalk run` would meet with these options, and changes nothing.
import { messageOf } from "@tfwalk/host";
import { printable } from "@tfwalk/host/terminal";
import { formatDuration } from "@tfwalk/model";
import { counted } from "@tfwalk/model/phrase";
import pTimeout from "p-timeout";
import { checkBackend } from "./backend.ts";
import { checkKafka } from "./kafka.ts";
import { type Check, type DoctorOptions, type Result, wrong } from "./result.ts";
import { checkServer } from "./server.ts";
import { checkShims } from "./shims.ts";
import { checkState } from "./state.ts";
import { checkWebhook } from "./webhook.ts";

export type { DoctorOptions };

const CHECKS: Record<string, Check> = {
  shims: checkShims,
  state: checkState,
  server: checkServer,
  backend: checkBackend,
  webhook: checkWebhook,
  kafka: checkKafka,
};

/** A shorter value is no key, and hiding it would garble ordinary words. */
const SHORTEST_SECRET = 6;

export interface Diagnosis {
  version: 1;
  ok: boolean;
  results: (Result & { check: string })[];
  notConfigured: string[];
}

async function resultsOf(check: Check, options: DoctorOptions): Promise<Result[]> {
  const results: Result[] = [];
  async function gather(): Promise<Result[]> {
    for await (const result of check(options)) results.push(result);
    return results;
  }
  const late = wrong(
    `no answer in ${formatDuration(options.timeout)}`,
    "Check its address, and any firewall or proxy on the way. If it is only slow, give a longer --timeout",
  );
  return pTimeout(gather(), { milliseconds: options.timeout, fallback: () => [...results, late] }).catch((error) => [
    ...results,
    wrong(messageOf(error)),
  ]);
}

/** A check that is given up may leave a request open, so the caller must end the process. */
export async function diagnose(options: DoctorOptions): Promise<Diagnosis> {
  // Whatever answered may have quoted what it was sent.
  const secrets = [process.env.TFWALK_TOKEN?.trim(), options.kafkaPassword].flatMap((secret = "") =>
    secret.length < SHORTEST_SECRET ? [] : secret,
  );
  const shown = (text: string) => printable(secrets.reduce((rest, secret) => rest.replaceAll(secret, "***"), text));
  const results = (
    await Promise.all(
      Object.entries(CHECKS).map(async ([check, run]) =>
        (await resultsOf(run, options)).map((result) => ({ check, ...result, found: shown(result.found) })),
      ),
    )
  ).flat();
  return {
    version: 1,
    ok: results.every(({ status }) => status !== "wrong"),
    results,
    notConfigured: Object.keys(CHECKS).filter((name) => !results.some(({ check }) => check === name)),
  };
}

export function renderDiagnosis({ results, notConfigured }: Diagnosis): string {
  const row = (status: string, check: string, text: string) => status.padEnd(7) + check.padEnd(9) + printable(text);
  const lines = results.flatMap(({ status, check, found, mend, cannotTell }) => [
    row(status === "wrong" ? "WRONG" : status, check, found),
    ...(mend ? [row("", "", `To fix: ${mend}`)] : []),
    ...(cannotTell ? [row("", "", `Cannot tell ${cannotTell}`)] : []),
  ]);
  const faults = results.filter(({ status }) => status === "wrong").length;
  const verdict = faults > 0 ? `${counted(faults, "thing is", "things are")} wrong.` : "No problem was found.";
  const skipped = notConfigured.length > 0 ? ` Not configured: ${notConfigured.join(", ")}.` : "";
  return `${lines.join("\n")}\n\n${verdict}${skipped}\n`;
}
