/** `unknown`: no run has the id. `ambiguous`: several do. `expired`: its spans are gone. `none`: no run is the latest. */
export class LookupError extends Error {
  readonly problem: "unknown" | "ambiguous" | "expired" | "none";

  constructor(problem: LookupError["problem"], message: string) {
    super(message);
    this.problem = problem;
  }
}
