// Causes that a log alone does not show. Each is the control of another: a script that sleeps is not busy, and a slow
// API is no firewall.
import { setTimeout } from "node:timers/promises";
import { APPLY, block, type Case, type Causes, type Dice, isBlock, NO_FAULT, PLAN, script } from "../cause.ts";
import { execPlugin } from "./stalls.ts";

const MEGABYTE = 1e6;

/** A script of its own name, which a provisioner or a data source runs. Once it is made quick it only answers. */
function slowScript({ name, pick }: Dice, work: string, isAsBusy: (cpuPercent: number) => boolean): Case {
  const [own, file] = [name(), `${name()}.sh`];
  const [address, text] = pick(
    [`terraform_data.${own}`, script(own, `sh ${file}`)],
    [`data.external.${own}`, block(`data "external" "${own}"`, `program = ["bash", "${file}"]`)],
  );
  return {
    about: `${file} of ${address}`,
    wrapped: true,
    files: ({ followed }) => ({ "main.tf": text, [file]: `${followed ? "" : work}\necho {}\n` }),
    commands: [APPLY],
    edits: ["speed_up_command"],
    culprit: {
      child_process: (facts) => facts.name === file && facts.held.names.includes(address) && isAsBusy(facts.cpuPercent),
    },
  };
}

export const PROCESSES: Causes = {
  "a helper that holds a provider": (dice) => ({
    ...execPlugin(dice),
    wrapped: true,
    lifted: { speed_up_command: NO_FAULT },
    culprit: { child_process: ({ name, provider }) => name === "token.sh" && provider === "kubernetes" },
  }),

  "a script that computes": (dice) => ({
    ...slowScript(dice, `timeout ${dice.sizeMs / 1000} sha256sum /dev/zero`, (percent) => percent >= 50),
    alone: true,
    // One thread has no use for a second core.
    tempting: "add_cores",
  }),

  "a script that sleeps": (dice) => ({
    ...slowScript(dice, `sleep ${dice.sizeMs / 1000}`, (percent) => percent <= 10),
    tempting: "add_cores",
  }),

  "a connection that is dropped"({ name, pick, sizeMs }) {
    const own = name();
    const read = (url: string) => block(`data "http" "${own}"`, `url = "${url}"`, `request_timeout_ms = ${sizeMs}`);
    // The script gives up and goes on, so this run is only slow.
    const fetch = (url: string) => script(own, `curl -s --connect-timeout ${sizeMs / 1000} ${url} || true`);
    const write = pick(read, fetch);
    let port: number;
    return {
      about: write === read ? `data.http.${own}` : `terraform_data.${own}`,
      wrapped: true,
      files({ url, droppingPort, followed }) {
        port = droppingPort;
        return { "main.tf": write(followed === "open_route" ? url : `http://127.0.0.1:${port}`) };
      },
      commands: [APPLY],
      fails: write === read,
      edits: ["open_route"],
      culprit: {
        connecting: (facts) => facts.port === port,
        resource_failure: ({ waitedFor }) => waitedFor?.on === "connecting" && waitedFor.port === port,
      },
    };
  },

  "a slow API whose provider logs no requests"({ name, pick, sizeMs }) {
    const [own, tls] = [name(), pick(true, false)];
    return {
      about: `data.http.${own}${tls ? ", TLS" : ""}`,
      wrapped: true,
      tls,
      files: ({ url }) => ({ "main.tf": block(`data "http" "${own}"`, `url = "${url}/slow"`, "insecure = true") }),
      commands: [PLAN],
      fault: ({ url }) => (url.pathname === "/slow" ? setTimeout(sizeMs) : undefined),
      culprit: {
        slow_resource: (facts) => isBlock(`data.http.${own}`)(facts) && facts.waitedFor?.on !== "connecting",
      },
      tempting: "open_route",
    };
  },

  "a run that is bound by its cores"({ name, between, slots, sizeMs }) {
    const [own, count] = [name(), slots * between(2, 4)];
    // A core hashes some hundreds of megabytes a second.
    const bytes = Math.round((sizeMs * 0.4 * MEGABYTE) / count);
    return {
      about: `${count} of terraform_data.${own}`,
      wrapped: true,
      alone: true,
      confined: (followed) => ({ cores: followed === "add_cores" ? 2 : 1 }),
      files: () => ({ "main.tf": script(own, `head -c ${bytes} /dev/zero | sha512sum`, `count = ${count}`) }),
      commands: [APPLY],
      edits: ["add_cores"],
      culprit: { processor: ({ by, cores }) => by === "cores" && cores === 1 },
      tempting: "raise_parallelism",
    };
  },

  "a kill for memory"({ name, between, pick }) {
    const [own, memoryBytes] = [name(), between(500, 800) * MEGABYTE];
    const flood = `sleep ${between(1, 3)}; head -c ${memoryBytes * 2} /dev/zero`;
    // The provider keeps all that its program prints, and `tail` keeps all of a line.
    const [killed, address, text] = pick(
      ["provider", `data.external.${own}`, block(`data "external" "${own}"`, `program = ["sh", "-c", "${flood}"]`)],
      ["unknown", `terraform_data.${own}`, script(own, `${flood} | tail -n 1 > /dev/null`)],
    );
    return {
      about: address,
      wrapped: true,
      confined: () => ({ memoryBytes }),
      files: () => ({ "main.tf": text }),
      commands: [APPLY],
      fails: true,
      culprit: { memory: (facts) => facts.killed === killed && facts.victims.names.includes(address) },
    };
  },
};
