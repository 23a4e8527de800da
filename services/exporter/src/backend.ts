import { Backend } from "@tfwalk/export";
import { createSender } from "@tfwalk/export/otlp";
import type { OtlpTarget } from "@tfwalk/export/otlp/target";
import { type Dependency, OutageError } from "@tfwalk/host";

/** `waitIn` is where spans are meanwhile. */
export function watchedBackend(target: OtlpTarget, health: Dependency, waitIn: string): Backend {
  return new Backend(createSender(target), (outage) => {
    if (!outage) return health.answered();
    health.failed(
      new OutageError(
        `The backend at ${target.label} is not accepting spans (${outage.reason}). They wait in ${waitIn}.`,
      ),
    );
  });
}
