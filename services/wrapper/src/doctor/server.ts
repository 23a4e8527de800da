import { runContext } from "@tfwalk/host/context/run-context";
import { isServerAddress, isUntrusted, SERVER_EXPECTED } from "@tfwalk/host/server-access";
import { placeInUse, statePlaces } from "@tfwalk/host/state-directory";
import { covers, type Grant } from "@tfwalk/model/grant";
import { getJson } from "@tfwalk/store/query";
import { TOKEN_ROUTE } from "@tfwalk/stream/http-protocol";
import { type Route, routeOf } from "@tfwalk/tailer/route";
import { OnlyReadsError, TokenRefusedError } from "@tfwalk/tailer/transport";
import { type DoctorOptions, note, ok, type Result, unlogged, wrong } from "./result.ts";

const GET_TOKEN = "Set TFWALK_TOKEN to a token from tfwalk token create NAME --projects PATTERNS --send";
const CHECK_ADDRESS = "Check that tfwalk serve runs at this address, and any proxy on the way";

/** A server with an untrusted certificate is running, and the message already says what to do. */
const unreached = ({ message, cause }: Error) => wrong(message, isUntrusted(cause) ? undefined : CHECK_ADDRESS);

/** By the empty request with which every run begins. */
async function sending(route: Route): Promise<Result> {
  const transport = await route.openTransport(unlogged(route.kind));
  try {
    await transport.probe();
    return ok(`${transport.name} takes runs from this token`);
  } catch (error) {
    if (error instanceof OnlyReadsError) return note(`nothing is sent: ${error.message}`, GET_TOKEN);
    return error instanceof TokenRefusedError ? wrong(error.message, GET_TOKEN) : unreached(error as Error);
  }
}

async function* allowed({ name, projects, read }: Grant, options: DoctorOptions): AsyncGenerator<Result> {
  const whose = name ? `the token ${name}` : "this user";
  yield read
    ? ok(`${whose} may read from ${options.server}`)
    : note(
        `${whose} may not read, so a gate or a report cannot ask the server`,
        "If they need to, create the token with --read",
      );
  if (!name) return;
  const { resource } = await runContext(process.env, process.cwd(), { project: options.project });
  const project = String(resource["terraform.project"] ?? "");
  yield covers(projects, project)
    ? ok(`it covers this directory's project, ${project}`, "the project of a run in another directory, as with -chdir")
    : wrong(
        `it covers only ${projects.join(", ")}, and this directory's project is ${project}`,
        "Run this where Terraform runs, name the project with --project, or make a token that covers it",
      );
}

export async function* checkServer(options: DoctorOptions): AsyncGenerator<Result> {
  const { server, brokers } = options;
  if (!server) return;
  // It may hold a password.
  if (!isServerAddress(server)) return yield wrong(`TFWALK_SERVER: ${SERVER_EXPECTED}`);
  const said: Result[] = [];
  const route = routeOf(
    { server },
    { info: (line) => said.push(note(line, GET_TOKEN)), warn: (line) => said.push(wrong(line)) },
  );
  yield* said;
  if (!route && said.some(({ status }) => status === "wrong")) return;

  const asking = getJson<Grant>(server, TOKEN_ROUTE, {}, placeInUse(statePlaces(options.state))).catch(
    (error: Error & { status?: number }) => error,
  );
  const sent = brokers
    ? note("runs are sent to Kafka, and the server is only queried")
    : route && (await sending(route));
  if (sent) yield sent;
  if (sent?.status === "wrong") return;
  const grant = await asking;
  if (!(grant instanceof Error)) return yield* allowed(grant, options);
  const cannotTell = "whether the token may read, or covers this directory's project";
  if (grant.status === 404) {
    const mend = "Check the path in its address, or upgrade serve";
    return yield { ...wrong(`${server} has no ${TOKEN_ROUTE}`, mend), cannotTell };
  }
  // A proxy may let only the runs through.
  if (sent?.status === "ok") return yield { ...note(grant.message), cannotTell };
  yield grant.status === 401 ? wrong(grant.message) : unreached(grant);
}
