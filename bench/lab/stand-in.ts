// One server on loopback that stands in for the APIs of Kubernetes, GitHub, Vault and AWS, and for any web server.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

export interface Request {
  method: string;
  url: URL;
  body: Buffer;
}

export interface Answer {
  status?: number;
  headers?: Record<string, string>;
  body?: unknown;
}

/** Is asked about each request before it is served. It may take its time, and may answer in the API's place. */
export type Fault = (request: Request) => Promise<Answer | undefined> | Answer | undefined;

type Api = (request: Request, objects: Map<string, unknown>) => Answer | undefined;

const PROTOBUF = "application/vnd.kubernetes.protobuf";
const CRD_GROUP = "apiextensions.k8s.io";
const KINDS = { configmaps: "ConfigMap", secrets: "Secret", pods: "Pod" };
const DISCOVERY = {
  "/version": { major: "1", minor: "33", gitVersion: "v1.33.0" },
  "/api": { kind: "APIVersions", versions: ["v1"] },
  "/apis": {
    kind: "APIGroupList",
    groups: [{ name: CRD_GROUP, versions: [{ groupVersion: `${CRD_GROUP}/v1`, version: "v1" }] }],
  },
  [`/apis/${CRD_GROUP}/v1`]: {
    kind: "APIResourceList",
    groupVersion: `${CRD_GROUP}/v1`,
    resources: [{ name: "customresourcedefinitions", kind: "CustomResourceDefinition", verbs: ["list"] }],
  },
  [`/apis/${CRD_GROUP}/v1/customresourcedefinitions`]: { kind: "CustomResourceDefinitionList", items: [] },
  "/openapi/v2": {
    swagger: "2.0",
    definitions: {
      "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta": { type: "object", properties: { name: { type: "string" } } },
      "io.k8s.api.core.v1.ConfigMap": {
        type: "object",
        properties: { kind: { type: "string" } },
        "x-kubernetes-group-version-kind": [{ group: "", version: "v1", kind: "ConfigMap" }],
      },
    },
  },
  "/api/v1": {
    kind: "APIResourceList",
    groupVersion: "v1",
    resources: Object.entries(KINDS).map(([name, kind]) => ({ name, kind, namespaced: true, verbs: ["get", "list"] })),
  },
};

const kubernetes: Api = ({ method, url: { pathname }, body }, objects) => {
  if (pathname in DISCOVERY) return { body: DISCOVERY[pathname] };
  const [, plural, name] = pathname.match(/^\/api\/v1\/namespaces\/\w+\/(\w+)(?:\/(.+))?$/) ?? [];
  if (!plural) return undefined;
  const kind = KINDS[plural];
  // A typed client writes Protocol Buffers, and takes its own bytes or JSON for an answer.
  if (body.toString().startsWith("k8s")) return { headers: { "content-type": PROTOBUF }, body };
  if (method !== "GET") objects.set(`${pathname}/${JSON.parse(String(body)).metadata.name}`, body);
  if (!name) return { body: method === "GET" ? { apiVersion: "v1", kind: `${kind}List`, items: [] } : body };
  if (kind === "Pod" && !objects.has(pathname))
    return {
      status: 404,
      body: { apiVersion: "v1", kind: "Status", status: "Failure", reason: "NotFound", code: 404 },
    };
  const status = { conditions: [{ type: "Ready", status: "True" }] };
  return { body: { apiVersion: "v1", kind, metadata: { name, namespace: "default" }, status } };
};

const github: Api = ({ method, url: { pathname }, body }, objects) => {
  if (!pathname.startsWith("/api/v3/")) return undefined;
  if (pathname.includes("/orgs/")) return { body: { login: "acme", id: 1 } };
  if (method === "GET") return objects.has(pathname) ? { body: objects.get(pathname) } : { status: 404, body: {} };
  const label = JSON.parse(String(body));
  objects.set(`${pathname}/${label.name}`, label);
  return { status: 201, body: label };
};

const vault: Api = ({ url: { pathname } }) =>
  pathname.startsWith("/v1/") ? { body: { version: "1.19.0", data: { policy: "# none", ttl: 3600 } } } : undefined;

const IDENTITY = `<GetCallerIdentityResponse><GetCallerIdentityResult>
<Arn>arn:aws:iam::123456789012:user/lab</Arn><UserId>lab</UserId><Account>123456789012</Account>
</GetCallerIdentityResult></GetCallerIdentityResponse>`;

const aws: Api = ({ url: { pathname } }) => {
  if (pathname.startsWith("/sts")) return { body: IDENTITY };
  const Parameter = { Name: "/lab", Type: "String", Value: "on", Version: 1 };
  return pathname.startsWith("/ssm") ? { body: { Parameter } } : undefined;
};

export async function startStandIn(fault: Fault, certificate?: { cert: string; key: string }) {
  const objects = new Map<string, unknown>();
  const server = certificate
    ? createTlsServer({ cert: readFileSync(certificate.cert), key: readFileSync(certificate.key) })
    : createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `${certificate ? "https" : "http"}://127.0.0.1:${(server.address() as AddressInfo).port}`;
  server.on("request", async (incoming, response) => {
    const request = { method: incoming.method, url: new URL(incoming.url, url), body: await buffer(incoming) };
    let answer = await fault(request);
    for (const api of [kubernetes, github, vault, aws]) answer ??= api(request, objects);
    const { status = 200, headers, body = {} } = answer ?? {};
    response.writeHead(status, { "content-type": "application/json", ...headers });
    response.end(typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body));
  });
  return { url, close: () => server.close().closeAllConnections() };
}
