// Finds the real programs that suites and benchmarks run against. `.ci/install-tools` installs all of them.
import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";

export const toolsDirectory =
  process.env.TFWALK_TEST_TOOLS ??
  path.join(process.env.XDG_CACHE_HOME ?? path.join(homedir(), ".cache"), "tfwalk-tools");

const installed = (file) => [path.join(toolsDirectory, file)];
const onPath = (...names) =>
  names.flatMap((name) => (process.env.PATH ?? "").split(path.delimiter).map((dir) => path.join(dir, name)));

const DEBIAN_POSTGRES = "/usr/lib/postgresql";
const debianPostgres = (existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES) : []).map((version) =>
  path.join(DEBIAN_POSTGRES, version, "bin/postgres"),
);

const candidates = {
  terraform: installed("terraform/bin/terraform"),
  tofu: installed("tofu/bin/tofu"),
  providers: installed("providers/plugins"),
  "lab-providers": installed("lab-providers/plugins"),
  "terraform-0.11": installed("terraform-0.11/bin/terraform"),
  "terraform-0.12": installed("terraform-0.12/bin/terraform"),
  "terraform-0.13": installed("terraform-0.13/bin/terraform"),
  terragrunt: installed("terragrunt/bin/terragrunt"),
  atlantis: installed("atlantis/bin/atlantis"),
  compose: installed("compose/bin/docker-compose"),
  actionlint: installed("actionlint/bin/actionlint"),
  "kubernetes-validate": installed("kubernetes-validate/bin/kubernetes-validate"),
  jaeger: [...installed("jaeger"), ...onPath("jaeger")],
  "jaeger-page": installed("jaeger-page/bin/jaeger-query"),
  kafka: installed("kafka/libs"),
  java: onPath("java"),
  redis: onPath("redis-server"),
  postgres: [...debianPostgres, ...onPath("postgres")],
  pgbouncer: [...onPath("pgbouncer"), "/usr/sbin/pgbouncer"],
  script: process.platform === "linux" ? onPath("script") : [],
  bindfs: onPath("bindfs"),
  buildah: onPath("buildah"),
  debootstrap: [...onPath("debootstrap"), "/usr/sbin/debootstrap"],
  kcat: onPath("kcat"),
  openssl: onPath("openssl"),
  chromium: onPath("chromium", "chromium-browser"),
  prometheus: onPath("prometheus"),
  promtool: onPath("promtool"),
  alertmanager: onPath("prometheus-alertmanager", "alertmanager"),
  amtool: onPath("amtool"),
};

export type Program = keyof typeof candidates;

export const findProgram = (name: Program) => candidates[name].find(existsSync);

export const howToGet = (names) =>
  `${names.join(", ")} not found: run .ci/install-tools${names.includes("lab-providers") ? " --lab" : ""}`;

export function program(name: Program) {
  const found = findProgram(name);
  if (!found) throw new Error(howToGet([name]));
  return found;
}
