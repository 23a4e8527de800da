// Records apply.log.gz anew:  node examples/estate/record.mjs TERRAFORM PLUGIN-DIRECTORY
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { execa } from "execa";
import { startAwsStandIn } from "./aws-stand-in.mjs";

const [terraform, plugins] = process.argv.slice(2).map((argument) => path.resolve(argument));
const directory = mkdtempSync(path.join(tmpdir(), "estate-"));
copyFileSync(new URL("main.tf", import.meta.url), path.join(directory, "main.tf"));

let lastPutMs = 0;
const aws = await startAwsStandIn({
  delayMs: ({ operation, region }) => {
    if (operation === "GetCallerIdentity" && region === "ap-southeast-2") return 15_000;
    return 60 + Math.random() * 200;
  },
  throttles: ({ operation, region }) => {
    if (operation !== "PutParameter" || region !== "eu-west-1") return false;
    if (Date.now() - lastPutMs < 400) return true;
    lastPutMs = Date.now();
    return false;
  },
});

const logFile = path.join(directory, "apply.log");
const env = { HOME: directory, TZ: "UTC", CHECKPOINT_DISABLE: "1", AWS_EC2_METADATA_DISABLED: "true" };
const options = { cwd: directory, argv0: "terraform", extendEnv: false, stdio: "inherit" };
try {
  await execa(terraform, ["init", `-plugin-dir=${plugins}`], { ...options, env });
  await execa(terraform, ["apply", "-auto-approve"], {
    ...options,
    env: {
      ...env,
      TF_VAR_endpoint: aws.url,
      TF_LOG: "trace",
      TF_LOG_PATH: logFile,
      TF_LOG_SDK_FRAMEWORK: "off",
      TF_LOG_SDK_HELPER_SCHEMA: "off",
      TF_LOG_SDK_MUX: "off",
    },
  });
  // The only edit: this machine's paths.
  const log = readFileSync(logFile, "utf8")
    .replaceAll(directory, "/srv/estate")
    .replaceAll(plugins, "/srv/plugins")
    .replaceAll(path.dirname(terraform), "/usr/local/bin");
  writeFileSync(new URL("apply.log.gz", import.meta.url), gzipSync(log, { level: 9 }));
} finally {
  aws.stop();
  rmSync(directory, { recursive: true });
}
