// The least that a wrapper in Node can do: start the command, and count the lines of its log as they are written.
import { spawn } from "node:child_process";
import { openSync, readSync } from "node:fs";

const [command, ...args] = process.argv.slice(2);
const log = openSync(process.env.TF_TEMP_LOG_PATH);
const piece = Buffer.alloc(1 << 20);
let lines = 0;

function catchUp() {
  for (let size = readSync(log, piece); size > 0; size = readSync(log, piece)) {
    lines += piece.toString("utf8", 0, size).split("\n").length - 1;
  }
}

setInterval(catchUp, 100);
spawn(command, args, { stdio: "inherit" }).on("exit", (code) => {
  catchUp();
  if (lines === 0) throw new Error(`${command} wrote no log.`);
  process.exit(code ?? 1);
});
