import type { Command } from "commander";

const EXAMPLES: Readonly<Record<string, readonly string[]>> = {
  tfwalk: [
    "tfwalk run -- terraform apply   # trace a run",
    "tfwalk report                   # why was it slow?",
    "tfwalk top                      # what is a run stuck on?",
    "tfwalk trends                   # which project got slower, and why?",
    "tfwalk serve                    # all of these, as a page",
  ],
  run: [
    "tfwalk run -- terraform apply",
    "tfwalk run --otlp http://localhost:4318 -- tofu plan",
    "tfwalk run --project estate -- terragrunt run --all apply",
  ],
  shims: ['tfwalk shims ~/.tfwalk/shims && export PATH="$HOME/.tfwalk/shims:$PATH"'],
  doctor: ["tfwalk doctor", "tfwalk doctor --otlp http://localhost:4318 --json"],
  trace: [
    "tfwalk trace terraform.log --otlp http://localhost:4318",
    "tfwalk trace terraform.log.gz --project estate/dns --out trace.jsonl",
    "tfwalk trace 8cb79dfb --otlp http://localhost:4318",
  ],
  top: ["tfwalk top", "tfwalk top --server http://tfwalk.internal:4680 --json"],
  runs: ["tfwalk runs --project estate/dns --since 7d", "tfwalk runs --result failure --where team=edge --json"],
  report: [
    "tfwalk report                   # the latest finished run",
    "tfwalk report 8cb79dfb --html report.html",
    "tfwalk report terraform.log --chdir live/dns",
  ],
  diff: ["tfwalk diff before.log after.log", "tfwalk diff 8cb79dfb 1361c585", "tfwalk diff --baseline --threshold 20%"],
  estimate: [
    "tfwalk estimate                 # this directory's latest plan",
    "tfwalk estimate 8cb79dfb --parallelism 20 --markdown",
  ],
  trends: ["tfwalk trends", "tfwalk trends --project estate/dns --command plan --since 30d"],
  summary: ["tfwalk summary", "tfwalk summary --by team --since 7d --markdown"],
  forget: ["tfwalk forget 8cb79dfb", "tfwalk forget 8cb79dfb 1361c585 --database postgres://tfwalk@postgres/tfwalk"],
  serve: [
    "tfwalk serve",
    "TFWALK_TOKEN=... tfwalk serve --host 0.0.0.0 --brokers kafka:9092 \\",
    "  --redis redis://redis:6379 --database postgres://tfwalk@postgres/tfwalk",
  ],
  mcp: ["tfwalk mcp", "TFWALK_TOKEN=... tfwalk mcp --server https://tfwalk.internal"],
  token: [
    "tfwalk token create payments-ci --projects 'payments/*' --send --attribute team=payments",
    "tfwalk token create payments --projects 'payments/*' --read",
    "tfwalk token revoke payments-ci --database postgres://tfwalk@postgres/tfwalk",
  ],
  tail: [
    "tfwalk tail terraform.log --otlp http://localhost:4318",
    "tfwalk tail 'logs/**/*.log' --brokers kafka:9092 --state /var/lib/tfwalk",
  ],
  parser: ["tfwalk parser --brokers kafka:9092 --redis redis://redis:6379"],
  exporter: ["tfwalk exporter --brokers kafka:9092 --otlp http://jaeger:4318"],
};

/** Ends the help of the program, and that of each of its commands, with examples. */
export function addExamples(program: Command): void {
  for (const command of [program, ...program.commands]) {
    const lines = EXAMPLES[command.name()];
    if (lines) command.addHelpText("after", ["\nExamples:", ...lines].join("\n  "));
  }
}
