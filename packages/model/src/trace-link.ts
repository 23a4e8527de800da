/** What stands for a trace's id in `--trace-url`. */
export const TRACE_ID_MARK = "{traceId}";

/** Where the trace can be seen, if the user has said where traces are. */
export const traceLink = (template: string | undefined, traceId: string): string | undefined =>
  template?.replaceAll(TRACE_ID_MARK, traceId);
