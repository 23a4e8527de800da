import { mkdirSync, readFileSync, writeFileSync } from "node:fs";

/** Writes a JSON Schema for each answer, with the definitions that it needs. */
export function writeSchemas(directory) {
  const generated = new URL("../services/server/src/openapi/generated.json", import.meta.url);
  const { answers, definitions } = JSON.parse(readFileSync(generated));
  mkdirSync(directory);
  for (const [name, schema] of Object.entries(answers)) {
    const used = new Map([["", schema]]);
    for (const part of used.values()) {
      for (const [, escaped] of JSON.stringify(part).matchAll(/"#\/definitions\/([^"]+)"/g))
        used.set(decodeURIComponent(escaped), definitions[decodeURIComponent(escaped)]);
    }
    used.delete("");
    const whole = {
      $schema: "http://json-schema.org/draft-07/schema#",
      ...schema,
      definitions: Object.fromEntries(used),
    };
    writeFileSync(`${directory}/${name}.json`, `${JSON.stringify(whole, undefined, 2)}\n`);
  }
}
