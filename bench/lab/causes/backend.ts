// The state's backend.
import { APPLY, type Causes, PLAN } from "../cause.ts";

const files = ({ backendBlock }) => ({ "main.tf": backendBlock });

export const BACKEND: Causes = {
  "a slow backend"({ pick, sizeMs }) {
    const slow = pick("read", "save");
    let delayMs = sizeMs * 2;
    return {
      about: `to ${slow}`,
      files,
      commands: [APPLY],
      // Each request takes half as long as the last, so that their number does not decide the run's length.
      backendFault(action) {
        if (action !== slow) return undefined;
        delayMs /= 2;
        return { delayMs };
      },
      culprit: { state_traffic: (facts) => facts[`${slow}s`]?.totalMs >= sizeMs * 0.9 },
    };
  },

  "a state lock that another run holds"({ pick, sizeMs }) {
    let freeAt: number | undefined;
    return {
      about: "with -lock-timeout",
      files,
      commands: [[...pick(PLAN, APPLY), "-lock-timeout=60s"]],
      backendFault(_, method) {
        // Terraform tries again after 1, 3, 7 and 15 s.
        freeAt ??= Date.now() + sizeMs * 0.6;
        return method === "LOCK" && Date.now() < freeAt ? { status: 423, content: '{"ID":"other"}' } : undefined;
      },
      culprit: { state_lock: ({ attempts }) => attempts > 1 },
    };
  },
};
