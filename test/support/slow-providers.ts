// Real providers that are slow until a test lets them go, so that "before it wakes" needs no race against a clock.
import { chmodSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { onTestFinished } from "vitest";
import { program } from "./programs.ts";
import { startReceiver } from "./receiver.ts";
import { initialisedConfiguration, requiredProviders, scratchDirectory, writeFiles } from "./workspace.ts";

/** A shell command that waits until `open()`, or until the test is over. */
export function gate() {
  const directory = scratchDirectory();
  return {
    wait: `while [ -d ${directory} ] && [ ! -e ${directory}/open ]; do sleep 0.1; done`,
    open: () => writeFileSync(path.join(directory, "open"), ""),
  };
}

/** A plugin directory in which each named provider is a shell script in front of the real one. */
export function pluginsBehind(scripts) {
  const directory = scratchDirectory();
  const real = readdirSync(program("providers"), { recursive: true });
  for (const [name, script] of Object.entries(scripts)) {
    const binary = real.find((file) => path.basename(file).startsWith(`terraform-provider-${name}_`));
    writeFiles(directory, { [binary]: `#!/bin/sh\n${script}\nexec ${path.join(program("providers"), binary)} "$@"\n` });
    chmodSync(path.join(directory, binary), 0o755);
  }
  return directory;
}

/** The null provider sleeps until `wake()`, and for 1.5 s at each launch after that. */
export async function sleepingProvider() {
  const { wait, open } = gate();
  const launches = path.join(scratchDirectory(), "launches");
  const pluginDirectory = pluginsBehind({ null: `echo >>${launches}\n${wait}\nsleep 1.5` });
  const main = `${requiredProviders("null")}resource "null_resource" "a" {}\n`;
  return {
    cwd: await initialisedConfiguration({ "main.tf": main }, { pluginDirectory }),
    wake: open,
    launches: () => readFileSync(launches).length,
  };
}

const IDENTITY = `<GetCallerIdentityResponse><GetCallerIdentityResult><Account>123456789012</Account><UserId>A</UserId>
<Arn>arn:aws:iam::123456789012:user/a</Arn></GetCallerIdentityResult></GetCallerIdentityResponse>`;
const THROTTLED = '{"__type":"ThrottlingException","message":"Rate exceeded"}';
const PARAMETER = '{"Parameter":{"Name":"a","Type":"String","Value":"b","Version":1}}';

/** `aws.far` is configured by a local STS that answers only after `wake()`. Its one read is throttled twice. */
export async function slowlyConfiguredProvider() {
  let wake: () => void;
  const awake = new Promise<void>((resolve) => {
    wake = resolve;
  });
  onTestFinished(() => wake());
  const sts = await startReceiver((response) => awake.then(() => response.end(IDENTITY)));
  const ssm = await startReceiver((response, { index }) =>
    index < 2 ? response.writeHead(400).end(THROTTLED) : response.end(PARAMETER),
  );
  const main = `${requiredProviders("aws")}
provider "aws" {
  alias                   = "far"
  region                  = "us-east-1"
  access_key              = "test"
  secret_key              = "test"
  skip_metadata_api_check = true
  endpoints {
    sts = "${sts.url}"
    iam = "${sts.url}"
    ssm = "${ssm.url}"
  }
}
data "aws_ssm_parameter" "a" {
  provider = aws.far
  name     = "a"
}
`;
  return { cwd: await initialisedConfiguration({ "main.tf": main }), wake };
}
