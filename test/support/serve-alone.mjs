// Starts `serve` where nothing else can reach it, and prints what its port answers on loopback and on another address.
//   unshare -rn [ASK=http://host:PORT/ROUTE] node serve-alone.mjs SCRIPT ARGUMENT…
import { once } from "node:events";
import { networkInterfaces } from "node:os";
import { execa } from "execa";

if (Object.keys(networkInterfaces()).length > 0) throw new Error("Run this under `unshare -rn`.");
const BEYOND = "192.0.2.1";
await execa("ip", ["link", "set", "lo", "up"]);
await execa("ip", ["address", "add", `${BEYOND}/32`, "dev", "lo"]);

const { port, pathname } = new URL(process.env.ASK ?? "http://host:4680/api/runs");
const ask = (host) =>
  fetch(`http://${host}:${port}${pathname}`).then(
    ({ status }) => status,
    ({ cause }) => cause.code,
  );
const server = execa(process.argv[2], process.argv.slice(3), { reject: false });
const { exitCode, stderr } = await Promise.race([server, once(server.stdout, "data")]);
const result = stderr ? { exitCode, stderr } : { loopback: await ask("127.0.0.1"), beyond: await ask(BEYOND) };
server.kill("SIGKILL");
console.log(JSON.stringify(result));
