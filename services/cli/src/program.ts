import { createProgram } from "./commands/all.ts";
import { execute } from "./execute.ts";

await execute(createProgram());
