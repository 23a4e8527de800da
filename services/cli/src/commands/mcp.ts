import type { ReaderSettings } from "@tfwalk/trace/input/reader-settings";
import type { Command } from "commander";
import { addSourceFlags, type SourceFlags } from "../flags/history.ts";
import { addReaderFlags } from "../flags/reader.ts";

export type McpFlags = SourceFlags & ReaderSettings;

export function addMcpCommand(program: Command): void {
  const command = program
    .command("mcp")
    .description("answer a coding agent's questions, as an MCP server on standard input and output");
  addSourceFlags(addReaderFlags(command)).action(async (flags: McpFlags) => {
    const { serveTools } = await import("./mcp-server.ts");
    serveTools(flags, program.version() ?? "");
  });
}
