// The baseline for reading a log: the least that a Node program can do with each of its lines.
import { once } from "node:events";
import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";

const reader = createInterface({ input: createReadStream(process.argv[2]), crlfDelay: Number.POSITIVE_INFINITY });
let count = 0;
reader.on("line", () => {
  count += 1;
});
await once(reader, "close");
console.log(count);
