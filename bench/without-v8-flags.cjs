// Preloaded into tfwalk, it keeps V8's flags as they are, and lists those that would have been set.
const { appendFileSync } = require("node:fs");
require("node:v8").setFlagsFromString = (flag) => appendFileSync(process.env.FLAGS_FILE, `${flag}\n`);
