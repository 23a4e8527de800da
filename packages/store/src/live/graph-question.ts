/** Before a run's id, asks a tracer or a parser for the graph of its apply. */
export const GRAPH_OF = "graph ";
