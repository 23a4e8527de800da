// Takes a merge request through a real Atlantis, with a stand-in for GitLab, and prints its comments as JSON.
//   unshare -rn node atlantis-session.mjs REPOSITORY COMMAND…
import { execFileSync, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { networkInterfaces } from "node:os";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

// Atlantis listens on every interface, and would download a Terraform that it lacks.
if (Object.keys(networkInterfaces()).length > 0) throw new Error("Run this under `unshare -rn`.");
execFileSync("ip", ["link", "set", "lo", "up"]);

const [repository, command, ...args] = process.argv.slice(2);
const [GITLAB, ATLANTIS] = ["127.0.0.1:8080", "127.0.0.1:4141"];
const git = (...words) => execFileSync("git", words, { cwd: repository, encoding: "utf8" }).trim();
git("config", "--global", `url.file://${repository}.insteadOf`, `http://bot:token@${GITLAB}/acme/estate.git`);

const project = { path_with_namespace: "acme/estate", git_http_url: `http://${GITLAB}/acme/estate.git` };
const [user, sha] = [{ username: "author" }, git("rev-parse", "HEAD")];
const url = `http://${GITLAB}/acme/estate/merge_requests/7`;
const request = { iid: 7, state: "opened", source_branch: "change", target_branch: "main", source: project };

const notes = new EventEmitter();
const gitlab = createServer(async (incoming, response) => {
  const body = await text(incoming);
  const changes = git("ls-files")
    .split("\n")
    .map((file) => ({ new_path: file }));
  const answer = { ...request, version: "12.0.0", web_url: url, sha, author: user, changes };
  response.setHeader("content-type", "application/json").end(JSON.stringify(answer));
  if (incoming.url.endsWith("/notes")) notes.emit("note", JSON.parse(body).body);
}).listen(8080, "127.0.0.1");
await once(gitlab, "listening");

// The server has to be in this namespace too.
const { TFWALK_SERVER, SERVE_STATE } = process.env;
const serveEnv = { PATH: process.env.PATH, HOME: process.env.HOME, TFWALK_STATE: SERVE_STATE, TFWALK_TOKEN: "own" };
if (TFWALK_SERVER) {
  const serve = spawn(`${process.env.HOME}/bin/tfwalk`, ["serve", "--port", new URL(TFWALK_SERVER).port], {
    env: serveEnv,
    stdio: ["ignore", 2, 2],
  });
  process.on("exit", () => serve.kill("SIGKILL"));
  while (!(await fetch(`${TFWALK_SERVER}/healthz`).catch(() => false))) await sleep(50);
}

const flags = [`--gitlab-hostname=http://${GITLAB}`, "--gitlab-user=bot", "--gitlab-token=token", "--repo-whitelist=*"];
const atlantis = spawn(command, [...args, "server", ...flags, `--atlantis-url=http://${ATLANTIS}`], {
  stdio: ["ignore", 2, 2],
});
process.on("exit", () => atlantis.kill("SIGKILL"));
process.on("SIGTERM", () => process.exit(1));
atlantis.on("exit", () => process.exit(1));
while (!(await fetch(`http://${ATLANTIS}/healthz`).catch(() => false))) await sleep(50);

async function commentAfter(event, payload) {
  const note = once(notes, "note");
  const body = JSON.stringify({ user, project, ...payload });
  const response = await fetch(`http://${ATLANTIS}/events`, {
    method: "POST",
    headers: { "x-gitlab-event": event },
    body,
  });
  if (!response.ok) throw new Error(await response.text());
  return (await note)[0];
}

const plan = await commentAfter("Merge Request Hook", {
  object_attributes: { ...request, action: "open", url, last_commit: { id: sha } },
});
const apply = await commentAfter("Note Hook", {
  object_attributes: { noteable_type: "MergeRequest", note: "atlantis apply" },
  merge_request: request,
});

/** Once both applies, which came last, are there. */
async function runsOnServer() {
  const headers = { authorization: `Bearer ${serveEnv.TFWALK_TOKEN}` };
  const runsAt = async (route) => (await (await fetch(TFWALK_SERVER + route, { headers })).json()).runs;
  while ((await runsAt("/api/runs?command=apply")).length < 2) await sleep(200);
  return runsAt("/api/runs");
}
const sent = TFWALK_SERVER && (await runsOnServer());
process.stdout.write(JSON.stringify({ plan, apply, sent }), () => process.exit(0));
