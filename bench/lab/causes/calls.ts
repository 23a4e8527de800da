// A resource or two, slow for what their API answers.
import { setTimeout } from "node:timers/promises";
import { APPLY, block, type Causes, isBlock, NO_FAULT, PLAN } from "../cause.ts";
import { drawSubject, PROVIDER_BLOCKS } from "../subjects.ts";

const POD = { apiVersion: "v1", kind: "Pod", metadata: { name: "web" } };

export const CALLS: Causes = {
  "a list in many pages"(dice) {
    const [name, pages] = [dice.name(), dice.between(10, 40)];
    const pageMs = dice.around(dice.sizeMs / pages);
    return {
      about: `${pages} pages`,
      files: ({ url }) => ({
        "main.tf":
          PROVIDER_BLOCKS.github(url) + block(`data "github_repository_branches" "${name}"`, 'repository = "shop"'),
      }),
      commands: [PLAN],
      fault({ url }) {
        if (!url.pathname.endsWith("/branches")) return undefined;
        const page = Number(url.searchParams.get("page") ?? 1);
        const headers = page < pages ? { link: `<${url.origin}${url.pathname}?page=${page + 1}>; rel="next"` } : {};
        return setTimeout(pageMs(), { headers, body: [{ name: `branch-${page}` }] });
      },
      lifted: {
        narrow_listing: ({ url }) =>
          url.pathname.endsWith("/branches") ? setTimeout(pageMs(), { body: [] }) : undefined,
      },
      culprit: {
        slow_resource: (facts) =>
          isBlock(`data.github_repository_branches.${name}`)(facts) &&
          facts.work?.in === "pages" &&
          facts.work.calls === pages,
      },
    };
  },

  "calls that are refused and retried"(dice) {
    const of = dice.pick("kubernetes", "vault", "http");
    const [count, status] = [dice.between(1, 3), dice.pick(429, 503)];
    const { base, name, text, only } = drawSubject(dice, count, { of });
    const retry = block("retry", "attempts = 30", "min_delay_ms = 1000", "max_delay_ms = 2000");
    const configure = {
      kubernetes: (url: string) => text(url),
      vault: (url: string) => text(url, "max_retries = 30"),
      http: (url: string) => text(url).replace("url =", `${retry}url =`),
    };
    let recoversAt: number | undefined;
    return {
      ...base,
      about: `${base.about}, ${status}`,
      files: ({ url }) => ({ "main.tf": configure[of](url) }),
      fault: only(() => {
        recoversAt ??= Date.now() + dice.sizeMs;
        return Date.now() < recoversAt ? { status, headers: { "retry-after": "2" } } : undefined;
      }),
      lifted: { raise_rate_limit: NO_FAULT },
      // A log need not tie a call to one of several resources.
      culprit: {
        retries: ({ block, throttled, answers }) =>
          (block?.endsWith(`.${name}`) ?? count > 1) && (throttled ? status === 429 : answers?.status === status),
      },
    };
  },

  "a Helm release that waits for its pod"(dice) {
    const name = dice.name();
    let readyAt = 0;
    return {
      about: `helm_release.${name}`,
      edits: ["skip_readiness_wait"],
      files: ({ url, followed }) => ({
        "main.tf":
          block('provider "helm"', `kubernetes = { host = "${url}" }`) +
          block(
            `resource "helm_release" "${name}"`,
            `name = "${name}"`,
            'chart = "./chart"',
            "disable_openapi_validation = true",
            followed === "skip_readiness_wait" && "wait = false",
          ),
        "chart/Chart.yaml": JSON.stringify({ apiVersion: "v2", name, version: "1.0.0" }),
        "chart/templates/pod.yaml": JSON.stringify(POD),
      }),
      commands: [APPLY],
      fault({ method, url }) {
        if (method === "POST" && url.pathname.endsWith("/pods")) readyAt = Date.now() + dice.sizeMs;
        return url.pathname.endsWith("/pods/web") && Date.now() < readyAt ? { body: POD } : undefined;
      },
      culprit: { slow_resource: isBlock(`helm_release.${name}`) },
    };
  },

  "a provisioner that cannot connect"(dice) {
    const name = dice.name();
    const connection = (port: number) =>
      block(
        "connection",
        'host = "127.0.0.1"',
        `port = ${port}`,
        'password = "stand-in"',
        "agent = false",
        `timeout = "${dice.sizeMs}ms"`,
      );
    const provisioner = block('provisioner "remote-exec"', 'inline = ["true"]');
    return {
      about: `terraform_data.${name}`,
      files: ({ closedPort }) => ({
        "main.tf": block(`resource "terraform_data" "${name}"`, connection(closedPort), provisioner),
      }),
      commands: [APPLY],
      fails: true,
      culprit: {
        resource_failure: (facts) =>
          isBlock(`terraform_data.${name}`)(facts) && facts.quote?.text.includes("connection refused"),
      },
    };
  },
};
