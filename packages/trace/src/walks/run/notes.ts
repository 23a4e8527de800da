// What a run's log could not tell, in sentences.
import type { Caveat } from "@tfwalk/log";
import { hasOnlyProviderLines } from "../provider/init.ts";
import type { Assembly } from "../state.ts";
import { isInterleaved } from "./facts.ts";
import { hiddenKeyNotes } from "./hidden-keys.ts";
import type { Doubt } from "./state.ts";

const CAVEATS: Record<Caveat, string> = {
  zone_unknown: "The log does not reveal its time zone, so its times were read as UTC. Give the zone with --timezone.",
  restamped:
    "Terragrunt replaced this log's stamps with times of day, so its date and zone may be wrong. `tfwalk run -- terragrunt …` keeps them, as does --log-format json.",
  overlapping_runs:
    "This run overlaps another in the same log, or follows one that was cut off. Lines of overlapping runs cannot be told apart: give each process its own TF_LOG_PATH.",
  interleaved:
    "This run overlaps another in the same log, and their lines cannot be told apart, so its result is not known and its spans may be cut short or belong to the other run. Give each process its own TF_LOG_PATH, as `tfwalk run` does.",
  in_provisioner:
    "This run began while another in the same log was in a provisioner, so it may be of another configuration, and counts in no trend or baseline. `tfwalk run` would tell.",
  starts_mid_run: "The log starts in the middle of a run, so the version, the command and earlier work may be missing.",
  lines_lost:
    "Part of this run's log was lost, or may have been, so spans may be missing and the ends of others inferred.",
  clock_went_back:
    "The machine's clock went back during this run. Later times were shifted to remove the jump, so work that was in progress then may have taken longer than shown.",
  clock_set_forward:
    "The log's clock leapt forward by most of a year or more during this run. Later times were shifted to remove the jump, so work that was in progress then may have taken longer than shown.",
  clock_jumped:
    "Terraform was silent for minutes where it logs every five seconds: its process was suspended, or its clock jumped. Work that was in progress then may have taken less time than shown.",
  graph_too_large: "The dependency graph is past the size limit, so links and the critical path may be missing.",
};

const DOUBTS: Record<Doubt, string> = {
  save_end:
    "The log ends with a save of the state. This backend does not log when a save finishes, so it may have hung or been cut off. `tfwalk run` records the result.",
  save_result:
    "At this level the log does not say whether the backend accepted the state. Use TF_LOG=trace or `tfwalk run` to find out.",
  download_end:
    "The log ends with a request or download, and does not show whether that finished or hung. `tfwalk run` records the result.",
  likely_prompt:
    "The run had no -auto-approve and no plan file, so the silence before its apply was most likely the wait for approval. TF_LOG=debug logs the prompt.",
  plan_or_prompt:
    "The run had no -auto-approve and no plan file, so the time before its apply most likely includes a wait for approval, which this log does not separate from the plan. TF_LOG=debug logs the prompt.",
  init_result:
    "An init does not log its errors, so whether it succeeded is not known. `tfwalk run` records the result.",
  no_walk:
    "The log ends before Terraform began to plan or apply. It may have hung, or printed an error that it does not log, about its arguments, configuration, backend, lock or providers' checksums. `tfwalk run` records the result.",
  work_end:
    "At this level the log does not show whether the last operation finished, so the run may have hung or been cut off. Use TF_LOG=trace or `tfwalk run` to find out.",
  remote_run:
    "HCP Terraform, or a server like it, executed this run, so this log has neither its walks nor its end. With TF_LOG=trace set in the workspace, the run's own log there has them.",
  test_result:
    "A test's log does not show every failure, nor which errors were expected, so whether it passed is not known. `tfwalk run` records the result.",
};

const EXPLAINED_BY_INTERLEAVING = new Set<Caveat>(["overlapping_runs", "in_provisioner", "lines_lost"]);
const SETTLED_BY_EXIT = new Set<Doubt>(["save_end", "save_result", "download_end", "init_result", "work_end"]);

const PROVIDERS_ONLY =
  "The log has only providers' lines, as with TF_LOG_PROVIDER alone, so it names no resource and has no result. TF_LOG=trace would add them.";

const PARTLY_SAMPLED =
  "Only Linux shows a run's connections, the names of its scripts, its container's limits and kills for memory, so those are missing.";

export function notesOf(assembly: Assembly, exitKnown: boolean): string[] {
  const { run } = assembly;
  const caveats = run.caveats.filter((caveat) => !(isInterleaved(run) && EXPLAINED_BY_INTERLEAVING.has(caveat)));
  const notes = [
    ...caveats.flatMap((caveat) =>
      caveat === "starts_mid_run" && hasOnlyProviderLines(assembly) ? PROVIDERS_ONLY : (CAVEATS[caveat] ?? []),
    ),
    ...run.doubts.filter((doubt) => !(exitKnown && SETTLED_BY_EXIT.has(doubt))).map((doubt) => DOUBTS[doubt]),
  ];
  if (run.walkNames.length > 0 && run.level !== "trace" && !run.doubts.includes("remote_run")) {
    notes.push(
      `The log is at ${run.level} level, so some times are inferred. TF_LOG=trace would add each resource's exact start and end, waits for -parallelism, provider calls and the exact critical path.`,
    );
  }
  if (assembly.sampled?.machine?.partial) notes.push(PARTLY_SAMPLED);
  notes.push(...hiddenKeyNotes(run.hiddenBy));
  if (run.cutLines > 0) notes.push(`${run.cutLines} ${run.cutLines === 1 ? "line was" : "lines were"} cut to 16 MiB.`);
  if (run.dropped > 0)
    notes.push(`${run.dropped} vertices or calls were left out, because too many were open at once.`);
  return notes;
}
