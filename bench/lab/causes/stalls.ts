// One thing holds up many resources, none of which is slow in itself.
import { setTimeout } from "node:timers/promises";
import { range } from "d3-array";
import { block, type Case, type Causes, type Dice, NO_FAULT, PLAN } from "../cause.ts";
import { drawSubject } from "../subjects.ts";

const stalled = (address: string): Pick<Case, "culprit" | "tempting"> => ({
  culprit: { shared_stall: ({ held }) => held.names.some((name) => name.startsWith(`${address}[`)) },
  tempting: "raise_parallelism",
});

const TOKEN = {
  kind: "ExecCredential",
  apiVersion: "client.authentication.k8s.io/v1beta1",
  status: { token: "stand-in" },
};

function frozen(dice: Dice, of?: "http"): Case {
  const { base, address, requests, requestsEach, only } = drawSubject(dice, dice.slots + dice.between(8, 35), { of });
  const [usualMs, freezesAt] = [dice.around(dice.between(30, 250)), dice.between(0, requests - 5 * requestsEach)];
  let [served, thawsAt] = [0, 0];
  const fault = only(() => {
    if (served++ === freezesAt) thawsAt = Date.now() + dice.sizeMs;
    return setTimeout(Math.max(0, thawsAt - Date.now()) + usualMs());
  });
  return { ...base, ...stalled(address), about: `${base.about}, from request ${freezesAt}`, fault };
}

export function execPlugin(dice: Dice): Case {
  const { base, address, text } = drawSubject(dice, dice.between(3, 7), { of: "kubernetes" });
  const exec = block("exec", `api_version = "${TOKEN.apiVersion}"`, 'command = "sh"', 'args = ["token.sh"]');
  return {
    ...base,
    ...stalled(address),
    // The client asks for credentials only over TLS.
    tls: true,
    lifted: { speed_up_credentials: NO_FAULT },
    files: ({ url }) => ({
      "main.tf": text(url, "insecure = true", exec),
      "token.sh": `curl -sk ${url}/token >&2; echo '${JSON.stringify(TOKEN)}'`,
    }),
    fault: ({ url }) => (url.pathname === "/token" ? setTimeout(dice.sizeMs) : undefined),
  };
}

export const STALLS: Causes = {
  "an API that freezes": (dice) => frozen(dice),

  "an API that freezes while the provider's other work goes on"(dice) {
    const drawn = frozen(dice, "http");
    const names = range(dice.between(6, 10)).map(dice.name);
    const read = (url: string, name: string, at: number) =>
      block(
        `data "http" "${name}"`,
        `url = "${url}/busy?after=\${${at > 0 ? `data.http.${names[at - 1]}.status_code` : 0}}"`,
      );
    return {
      ...drawn,
      files: (setting) => ({
        ...drawn.files(setting),
        "busy.tf": names.map((name, at) => read(setting.url, name, at)).join(""),
      }),
      fault: (request) =>
        request.url.pathname === "/busy" ? setTimeout((dice.sizeMs * 0.4) / names.length) : drawn.fault(request),
    };
  },

  "a slow exec plugin": execPlugin,

  "a sleep until GitHub's rate limit resets"(dice) {
    const count = dice.between(4, 25);
    const { base, address, text, only } = drawSubject(dice, count, { of: "github", command: PLAN });
    const refusesAt = dice.between(0, count - 4);
    let served = 0;
    const fault = only(() => {
      if (served++ !== refusesAt) return undefined;
      const reset = String(Math.round((Date.now() + dice.sizeMs) / 1000));
      const headers = { "x-ratelimit-limit": "5000", "x-ratelimit-remaining": "0", "x-ratelimit-reset": reset };
      return { status: 403, headers, body: { message: "API rate limit exceeded" } };
    });
    const { culprit, tempting } = stalled(address);
    return {
      ...base,
      files: ({ url }) => ({ "main.tf": text(url, "write_delay_ms = 1") }),
      fault,
      lifted: { raise_rate_limit: NO_FAULT },
      culprit: { ...culprit, retries: ({ throttled }) => throttled },
      tempting,
    };
  },
};
