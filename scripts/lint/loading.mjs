// dependency-cruiser's rules for what is loaded at once. Types and `import()` are left out of this graph.
import { options } from "./packages.mjs";

const FLEET = ["kafkajs", "ioredis"];
const HEAVY = [
  ...FLEET,
  "@opentelemetry/(sdk|exporter)-[^/]+",
  "@grpc/[^/]+",
  "undici",
  "zod",
  "pino",
  "web-tree-sitter",
];

const mustNotLoad = (name, comment, entries, modules) => ({
  name,
  comment,
  severity: "error",
  from: { path: entries },
  to: { path: modules, reachable: true },
});
const packages = (names) => `node_modules/(${names.join("|")})/`;

export default {
  options: { ...options, exclude: { ...options.exclude, dynamic: true } },
  forbidden: [
    {
      name: "no-circle",
      comment: "Move what both need to a file of its own.",
      severity: "error",
      from: { path: "^(packages|services)/" },
      to: { circular: true },
    },
    mustNotLoad(
      "terraform-starts-first",
      "The wrapper's main thread and the shim load nothing heavy.",
      ["^services/cli/src/(main|program|quick-program)\\.ts$", "^services/wrapper/src/(run-wrapped|shim)\\.ts$"],
      [packages(HEAVY), "^packages/(trace/src/(walks/|run\\.ts)|analysis/src/(rules|run)/|present/src/report/)"],
    ),
    mustNotLoad(
      "no-kafka-without-brokers",
      "Load it with import() once --brokers is known to be set.",
      [
        "^services/tailer/src/service\\.ts$",
        "^services/wrapper/src/(run-worker|tracer)\\.ts$",
        "^packages/(trace|export)/",
      ],
      packages(FLEET),
    ),
    mustNotLoad(
      "no-parser-without-configuration",
      "The HCL parser is loaded for the first file that needs it.",
      "^packages/analysis/src/config/index\\.ts$",
      packages(["web-tree-sitter"]),
    ),
    mustNotLoad(
      "only-commands-set-flags",
      "The library runs in another program's process. Let the command pass in what sets the flag.",
      "^(services/library|packages)/",
      "^packages/host/src/v8-flags\\.ts$",
    ),
  ],
};
