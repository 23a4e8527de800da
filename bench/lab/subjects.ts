// The work that a fault falls on: many instances of one block, each of which calls the stand-in.
import { APPLY, block, type Case, type Dice, PLAN, script } from "./cause.ts";
import type { Fault } from "./stand-in.ts";

export const PROVIDER_BLOCKS = {
  vault: (url: string, ...more: string[]) =>
    block('provider "vault"', `address = "${url}"`, 'token = "stand-in"', "skip_child_token = true", ...more),
  github: (url: string, ...more: string[]) =>
    block('provider "github"', `base_url = "${url}/"`, 'owner = "acme"', 'token = "stand-in"', ...more),
  kubernetes: (url: string, ...more: string[]) => block('provider "kubernetes"', `host = "${url}"`, ...more),
};

interface Kind {
  type: string;
  /** `item` is an expression for the instance's name. */
  write(name: string, url: string, count: string, item: string): string;
  /** Ways to run it, with the requests that each instance then makes. */
  modes: { command: string[]; applied?: boolean; requests: number }[];
}

const READ = [{ command: PLAN, requests: 1 }];
const REFRESH = { command: PLAN, applied: true, requests: 1 };

const KINDS = {
  http: {
    type: "data.http",
    write: (name, url, count, item) => block(`data "http" "${name}"`, count, `url = "${url}/items/\${${item}}"`),
    modes: READ,
  },
  external: {
    type: "data.external",
    write: (name, url, count, item) =>
      block(`data "external" "${name}"`, count, `program = ["curl", "-s", "${url}/items/\${${item}}"]`),
    modes: READ,
  },
  script: {
    type: "terraform_data",
    write: (name, url, count, item) => script(name, `curl -s ${url}/items/\${${item}}`, count),
    modes: [{ command: APPLY, requests: 1 }],
  },
  vault: {
    type: "vault_policy",
    write: (name, _, count, item) =>
      block(`resource "vault_policy" "${name}"`, count, `name = ${item}`, 'policy = "# none"'),
    modes: [REFRESH, { command: APPLY, requests: 2 }],
  },
  github: {
    type: "github_issue_label",
    write: (name, _, count, item) =>
      block(
        `resource "github_issue_label" "${name}"`,
        count,
        `name = ${item}`,
        'repository = "shop"',
        'color = "ff0000"',
      ),
    modes: [REFRESH, { command: APPLY, requests: 3 }],
  },
  kubernetes: {
    type: "kubernetes_config_map_v1",
    write: (name, _, count, item) =>
      block(`resource "kubernetes_config_map_v1" "${name}"`, count, block("metadata", `name = ${item}`)),
    modes: [
      { ...REFRESH, requests: 2 },
      { command: APPLY, requests: 2 },
    ],
  },
  manifest: {
    type: "data.kubernetes_resource",
    write: (name, _, count, item) =>
      block(
        `data "kubernetes_resource" "${name}"`,
        count,
        'api_version = "v1"',
        'kind = "ConfigMap"',
        block("metadata", `name = ${item}`),
      ),
    modes: READ,
  },
} satisfies Record<string, Kind>;

/** The providers of these have no limit of their own. */
const UNLIMITED = ["http", "external", "script", "vault", "vault"] as const;

export function drawSubject(
  dice: Dice,
  count: number,
  { of = dice.pick(...UNLIMITED), command }: { of?: keyof typeof KINDS; command?: string[] } = {},
) {
  const { type, write, modes }: Kind = KINDS[of];
  const mode = dice.pick(...modes.filter((each) => !command || each.command === command));
  const name = dice.name();
  const address = `${type}.${name}`;
  const instances = dice.pick(
    [`count = ${count}`, `format("${name}-%d", count.index)`],
    [`for_each = toset([for i in range(${count}) : format("${name}-%d", i)])`, "each.key"],
  ) as [string, string];
  /** `more` goes in the provider's block. */
  const text = (url: string, ...more: string[]) =>
    (PROVIDER_BLOCKS[type.match(/(\w+?)_/)?.[1]]?.(url, ...more) ?? "") + write(name, url, ...instances);
  return {
    name,
    address,
    requests: count * mode.requests,
    requestsEach: mode.requests,
    text,
    /** Leaves alone what the provider asks for itself, and what bystanders do. */
    only:
      (fault: Fault): Fault =>
      (request) =>
        (request.url.pathname + request.body).includes(`${name}-`) ? fault(request) : undefined,
    base: {
      about: `${count} of ${address}`,
      files: ({ url }) => ({ "main.tf": text(url) }),
      commands: [mode.command],
      applied: mode.applied,
    } satisfies Partial<Case>,
  };
}
