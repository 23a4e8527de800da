// A provider that is slow to start. A plan and an apply each start it, so each pays.
import { setTimeout } from "node:timers/promises";
import { APPLY, block, type Case, type Causes, PLAN } from "../cause.ts";
import { drawSubject } from "../subjects.ts";

const PLAN_THEN_APPLY = [
  [...PLAN, "-out=saved"],
  ["apply", "saved"],
];

/** The AWS provider takes seconds to start on an idle machine, and the cause has to stand out from that. */
const AWS_START_MS = 6000;

const aws = (url: string, name: string, ...lines: (string | false)[]): string =>
  block(
    'provider "aws"',
    'region = "us-east-1"',
    "skip_metadata_api_check = true",
    ...lines,
    block("endpoints", `sts = "${url}/sts"`, `iam = "${url}/sts"`, `ssm = "${url}/ssm"`),
  ) + block(`data "aws_ssm_parameter" "${name}"`, `name = "/${name}"`);

const slowStart = (provider: string): Case["culprit"] => ({ provider_init: (facts) => facts.provider === provider });

export const PROVIDERS: Causes = {
  "a slow start in both the plan and the apply"(dice) {
    const { base, text } = drawSubject(dice, dice.between(1, 4), { of: "github", command: APPLY });
    return {
      ...base,
      files: ({ url }) => ({ "main.tf": text(url, "write_delay_ms = 1") }),
      commands: dice.pick([APPLY], PLAN_THEN_APPLY),
      fault: ({ url }) => (url.pathname.includes("/orgs/") ? setTimeout(dice.sizeMs / 2) : undefined),
      culprit: slowStart("github"),
    };
  },

  "a slow check of AWS credentials"({ name, sizeMs }) {
    const read = name();
    const keys = ['access_key = "stand-in"', 'secret_key = "stand-in"'];
    const skips = ["skip_credentials_validation = true", "skip_requesting_account_id = true"];
    return {
      about: "STS",
      files: ({ url, followed }) => ({
        "main.tf": aws(url, read, ...keys, ...(followed === "skip_credentials_validation" ? skips : [])),
      }),
      commands: [PLAN],
      fault: ({ url }) => (url.pathname.startsWith("/sts") ? setTimeout((sizeMs + AWS_START_MS) / 2) : undefined),
      culprit: slowStart("aws"),
      edits: ["skip_credentials_validation"],
    };
  },

  "a slow credential_process"({ name, sizeMs }) {
    const read = name();
    const body = { Version: 1, AccessKeyId: "stand-in", SecretAccessKey: "stand-in" };
    return {
      about: "AWS",
      files: ({ url }) => ({
        "main.tf": aws(url, read, 'profile = "lab"', 'shared_config_files = ["aws.config"]'),
        "aws.config": `[profile lab]\ncredential_process = curl -s ${url}/login\n`,
      }),
      commands: [PLAN],
      fault: ({ url }) => (url.pathname === "/login" ? setTimeout(sizeMs + AWS_START_MS, { body }) : undefined),
      culprit: {
        provider_init: ({ provider, quote }) => provider === "aws" && quote?.text === "Retrieving credentials",
      },
      lifted: { speed_up_credentials: ({ url }) => (url.pathname === "/login" ? { body } : undefined) },
      tempting: "skip_credentials_validation",
    };
  },
};
