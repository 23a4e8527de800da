import { otlpTarget } from "@tfwalk/export/otlp/target";
import { isLoopback } from "@tfwalk/host/proxy";
import { isTeamToken } from "@tfwalk/host/server-access";
import type { ServeOptions } from "@tfwalk/server/options";
import type { Command } from "commander";
import { durationFlag, flag } from "../flags/flag.ts";
import { addDatabaseFlag, addRetentionFlags } from "../flags/history.ts";
import { addKafkaFlags } from "../flags/kafka.ts";
import { addOtlpFlag } from "../flags/output.ts";
import { addParsingFlags } from "../flags/parsing.ts";
import { addRedisFlags } from "../flags/redis.ts";
import { addServiceFlags, addSessionFlag, port } from "../flags/service.ts";
import { addStateFlag } from "../flags/state.ts";
import { addTlsFlags } from "../flags/tls.ts";

/** What is wrong with the options, if anything. It quotes no secret. */
function faultOf({ host, token, behindProxy, database, brokers }: ServeOptions): string | undefined {
  if (!isLoopback(host) && !token && !behindProxy) {
    return `--host ${host} would show every run to the network. Set TFWALK_TOKEN, or give --behind-proxy if a proxy guards it`;
  }
  if (token && !/^[!-~]+$/.test(token)) return "TFWALK_TOKEN must be printable ASCII with no spaces, to fit a header";
  if (token && isTeamToken(token)) {
    return "TFWALK_TOKEN is a team's token. As the server's own it would read every run, and could not be revoked. Unset it, or set another";
  }
  return brokers && !database ? "--brokers needs --database, to store the fleet's runs in" : undefined;
}

export function addServeCommand(program: Command): void {
  const command = program
    .command("serve")
    .description("serve the web page and the API, for this machine or a whole fleet")
    .addOption(
      flag("--port <port>", "listen on this port; 0 picks a free one")
        .argParser((text) => (text === "0" ? 0 : port(text)))
        .default(4680),
    )
    .addOption(
      flag(
        "--host <address>",
        "listen on this address; beyond loopback, it needs TFWALK_TOKEN or --behind-proxy",
      ).default("127.0.0.1"),
    )
    .addOption(
      flag("--behind-proxy", "leave access control to a proxy, and allow any --host and Host header without a token"),
    )
    .addOption(durationFlag("--request-timeout <duration>", "give up on a request after this long", "30s"))
    .addHelpText(
      "after",
      '\nEach /api route needs "Authorization: Bearer TOKEN". Without TFWALK_TOKEN, serve makes a token,\nkeeps it in the state directory, and prints a link that signs the browser in.',
    );
  const shared = [
    addTlsFlags,
    addDatabaseFlag,
    addStateFlag,
    addRetentionFlags,
    addRedisFlags,
    addParsingFlags,
    addOtlpFlag,
    addSessionFlag,
    addServiceFlags,
  ];
  for (const addFlags of shared) addFlags(command);
  addKafkaFlags(command, { purpose: "read the fleet's runs from these Kafka brokers into --database" }).action(
    async (flags: ServeOptions & { otlp?: string }) => {
      const liveSocket = { name: crypto.randomUUID(), secret: crypto.randomUUID() };
      const options = { ...flags, liveSocket, token: process.env.TFWALK_TOKEN?.trim() || undefined };
      // On a runner the variable is set for `run`, and does not make this machine's history a fleet's.
      if (!options.database && command.getOptionValueSource("brokers") === "env") options.brokers = undefined;
      if (!options.brokers) options.backend = otlpTarget(flags.otlp);
      else if (command.getOptionValueSource("otlp") === "cli")
        command.error("error: with --brokers, serve sends no spans. Give --otlp to tfwalk exporter");
      const fault = faultOf(options);
      if (fault) command.error(`error: ${fault}`);
      const { runServer } = await import("@tfwalk/server/service");
      await runServer(options);
    },
  );
}
