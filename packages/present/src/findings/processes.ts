// What a wrapped run's processes show, and its log cannot.

import type { WaitedFor } from "@tfwalk/analysis/report-types";
import type { Activity, Names, RuleId } from "@tfwalk/analysis/rules";
import { formatPeer } from "@tfwalk/model";
import { code, counted, duration, joined, type Phrase, percent, phrase, roughly } from "@tfwalk/model/phrase";
import { bytes } from "../bytes.ts";
import { describeActivity, nameResource } from "./spans.ts";
import { listed, sentences, type Wordings } from "./wording.ts";

const BUSY_PERCENT = 50;
const IDLE_PERCENT = 10;

const peerOf = ({ address, port, host }: { address: string; port: number; host?: string }): Phrase =>
  host ? phrase`${code(formatPeer(address, port))} (while calling ${code(host)})` : code(formatPeer(address, port));

const IN_THE_WAY = phrase`That points to a firewall, a route or a proxy, and not to a slow API.`;

export function describeWaitedFor(wait: WaitedFor): Phrase {
  const [process, time] = [code(wait.process), roughly(wait.ms)];
  const doubt = wait.ambiguous ? phrase`That may have been for other work that was open.` : undefined;
  switch (wait.on) {
    case "process":
      return sentences(phrase`During this work, ${process} ran for ${duration(wait.ms)}.`, doubt);
    case "connecting":
      return sentences(
        phrase`For ${time}, ${process} tried to connect to ${peerOf(wait)} and got no reply.`,
        IN_THE_WAY,
        doubt,
      );
    case "unanswered":
      return sentences(
        phrase`${process} was connected to ${peerOf(wait)} for ${time} and got no answer, so the wait was for that server.`,
        doubt,
      );
    case "open":
      return phrase`${process} was connected to ${peerOf(wait)} throughout, so it could reach that server. Its log does not say whether it waited for an answer or paused by itself.`;
  }
}

const describeHeld = (held: Names, activity: Activity, inferred: boolean): Phrase =>
  held.count > 0
    ? phrase`It ${inferred ? "likely " : ""}held up ${listed(held)}.`
    : phrase`Terraform was ${describeActivity(activity)}.`;

export const coresOf = (cores: number): string => counted(cores, "core");

export const PROCESSES = {
  child_process(
    { name, candidates, provider, isHelper, activity, held, times, longestMs, cpuPercent, inferred, gainMs },
    { stakeMs, wholeMs, time, upTo },
  ) {
    const alone = held.count === 1 && !isHelper && activity.resource;
    const who = alone
      ? nameResource(alone)
      : isHelper && provider
        ? phrase`The ${code(provider)} provider`
        : held.count > 1
          ? counted(held.count, "resource")
          : "Terraform";
    return {
      title: phrase`${who} ${alone && inferred ? "probably " : ""}waited ${time} for ${code(name)}, ${percent(stakeMs, wholeMs)} of the run`,
      details: [
        !alone && describeHeld(held, activity, inferred),
        alone &&
          phrase`${inferred ? "That was probably" : "That was"} ${provider ? "a child process of its provider" : "its provisioner's command"}.`,
        candidates && phrase`These began and ended together, so nothing shows which resource ran which.`,
        !candidates && times > 1 && phrase`It ran ${times} times, the longest for ${duration(longestMs)}.`,
        cpuPercent !== undefined &&
          cpuPercent >= BUSY_PERCENT &&
          phrase`${code(name)} was computing, at ${cpuPercent}% of a core.`,
        cpuPercent !== undefined &&
          cpuPercent <= IDLE_PERCENT &&
          phrase`${code(name)} used next to no processor time, so it was waiting for something itself.`,
        gainMs !== undefined &&
          phrase`Other work runs beside it, so speeding up this alone would save ${gainMs >= 100 ? `only ${roughly(gainMs)}` : "nothing"}.`,
      ],
      advice: phrase`Run ${candidates ? phrase`each of ${listed(candidates)}` : code(name)} by itself to see where its time goes. ${isHelper ? "If it fetches credentials, have it cache them. " : ""}Making it quick saves ${upTo}.`,
    };
  },

  connecting: ({ process, provider, ms, activity, held, madeLater, ...peer }, { savingMs, upTo }) => ({
    title: phrase`${provider && process.endsWith(`provider-${provider}`) ? phrase`The ${code(provider)} provider` : code(process)} spent ${roughly(ms)} trying to connect to ${peerOf(peer)}`,
    details: [
      phrase`The connection stayed in its handshake, with no reply${madeLater ? ", though one was made in the end" : ""}.`,
      IN_THE_WAY,
      describeHeld(held, activity, held.count > 1),
    ],
    advice: phrase`Check that ${code(formatPeer(peer.address, peer.port))} is the right address, and that firewalls, routes and proxy settings let this machine reach it.${savingMs >= 100 ? ` That saves ${upTo}.` : ""}`,
  }),

  processor({ by, cores, gotCores, cpuMs, users, unsampledPercent, roomForGc }, { stakeMs, wholeMs, time, upTo }) {
    const limit = {
      cores: `was limited by its ${coresOf(cores)}`,
      quota: `was limited by its container's quota of ${coresOf(cores)}`,
      others: "was short of processor time",
    };
    const runner = {
      cores: "a runner with twice the cores",
      quota: "twice the CPU quota",
      others: "a larger or less busy runner",
    };
    return {
      title: phrase`The run ${limit[by]} for ${time}, ${percent(stakeMs, wholeMs)} of its length`,
      details: [
        by === "others" &&
          phrase`It got ${gotCores > 0 ? `about ${gotCores}` : "less than 0.1"} of its ${coresOf(cores)} though it needed more, so other work was using the rest.`,
        phrase`It used ${duration(cpuMs)} of processor time${users.length > 0 ? phrase`: ${joined(users.map(({ name, percent: share }) => phrase`${code(name)} ${share}%`))}` : ""}.`,
        unsampledPercent >= 25 &&
          phrase`${unsampledPercent}% of it went to processes that were too short to sample, such as quick scripts or a provider's first launches.`,
      ],
      advice: sentences(
        phrase`Give the run ${runner[by]} to save ${upTo}. Or give it less work, such as by splitting the state.`,
        roomForGc &&
          phrase`There is memory to spare for ${code("GOGC=400")}, with which Terraform and its providers spend less time collecting garbage.`,
      ),
    };
  },

  memory({ killed, provider, victims, largest, peakPrivateBytes, memoryLimitBytes }) {
    const who = {
      provider: phrase`The ${code(provider ?? "")} provider was`,
      terraform: "Terraform was",
      unknown: "A process was",
    };
    return {
      title: phrase`${who[killed]} killed because memory ran out`,
      details: [
        phrase`The kernel counted an out-of-memory kill just as ${killed === "unknown" ? phrase`${listed(victims)} failed` : "it died"}.`,
        peakPrivateBytes &&
          phrase`The run's processes were measured at up to ${bytes(peakPrivateBytes)}${memoryLimitBytes ? ` of a limit of ${bytes(memoryLimitBytes)}` : ""}.`,
        largest && phrase`The largest was ${code(largest)}.`,
        killed !== "unknown" && victims.count > 0 && phrase`It was working on ${listed(victims)}.`,
      ],
      advice: phrase`Give the runner more memory, or use less, with a lower ${code("-parallelism")}, fewer provider aliases or a smaller state.`,
    };
  },
} satisfies Partial<Wordings<RuleId>>;
