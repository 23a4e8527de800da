import type { Table } from "./tables.ts";

export const isFigures = (table: Table, column: number): boolean =>
  column > 0 && column <= table.columns.length - (table.textColumns ?? 0);
