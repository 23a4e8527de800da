// Expressions that keep Terraform busy. Their time is the processor's, so it differs between machines.
import { APPLY, block, type Causes, isBlock, PLAN } from "../cause.ts";

export const EXPRESSIONS: Causes = {
  "a nested loop"({ name, between, pick }) {
    const [peers, user, hosts] = [name(), name(), between(650, 850)];
    const loop = '[for b in local.hosts : b if format("%d", b.zone) == format("%d", a.zone)]';
    return {
      about: `${hosts} hosts`,
      files: ({ followed }) => ({
        "main.tf":
          block('variable "hosts"', `default = ${hosts}`) +
          block(
            "locals",
            'hosts = [for i in range(var.hosts) : { name = format("h%d", i), zone = i % 3 }]',
            "zones = { for h in local.hosts : h.zone => h.name... }",
            `${peers} = [for a in local.hosts : length(${followed === "simplify_expression" ? "local.zones[a.zone]" : loop})]`,
          ) +
          block(`resource "terraform_data" "${user}"`, `input = local.${peers}`),
      }),
      commands: [pick(PLAN, APPLY)],
      culprit: { evaluation: isBlock(`local.${peers}`) },
      edits: ["simplify_expression"],
    };
  },

  "hashing files"({ name, between, pick }) {
    const [image, files] = [name(), between(150, 250)];
    const hash = `sha1(join("", [for i in range(${files}) : filesha512("app.bin")]))`;
    return {
      about: `${files} files`,
      files: ({ followed }) => ({
        "app.bin": "x".repeat(5_000_000),
        "main.tf": block(`resource "terraform_data" "${image}"`, `triggers_replace = ${followed ? '"given"' : hash}`),
      }),
      commands: [pick(PLAN, APPLY)],
      culprit: { evaluation: isBlock(`terraform_data.${image}`) },
      edits: ["simplify_expression"],
    };
  },
};
