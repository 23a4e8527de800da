import { expect, it } from "vitest";
import { kindsInPath } from "../src/scrub/path-kinds.ts";
import { Scrubber } from "../src/scrub/scrubber.ts";

const scrubber = (options = {}) => new Scrubber(options, (view) => view);

it.each([
  ["/api/v3/repos/acme/shop/branches", "/repos/*/*/branches"],
  ["/apis/apps/v1/namespaces/default/deployments/web7/status", "/namespaces/*/deployments/*/status"],
  ["/api2/json/nodes/a/qemu/140/agent/network-get-interfaces", "/nodes/*/qemu/*/agent/network-get-interfaces"],
  ["/v1.0/11111111-1111-1111-1111-111111111111/groups", "/*/groups"],
  ["/services/T0AB12CD3/B0EF45GH6/aZ09aZ09aZ09aZ09aZ09aZ09", "/services/*/*/*"],
  ["/bot123456:AAhunter2/sendMessage", "/*"],
  ["/v1/users/ann@example.com/roles", "/users/*/roles"],
  ["/v2.1/5404f2392cee45e7a684348c371cf6db/servers/7", "/*/servers/*"],
  ["/v4/x/instances/7/disks", "/instances/*/disks"],
  ["/x/api/users/ann", "/users/*"],
  ["/api/v4/projects/7/repository/branches/main", "/projects/*/repository/branches/*"],
  ["/api/dcim/devices/7/", "/*/devices/*"],
  ["/api/dcim/devices/", "/*/devices"],
  ["/api/ipam/ip-addresses/7", "/ipam/ip-addresses/*"],
  ["/api/network/interfaces/7", "/network/interfaces/*"],
  // Each name here is a common word.
  ["/repos/network/services/labels/errors", "/repos/*/*/labels/*"],
  ["/repos/network/v2/labels", "/repos/*/*/labels"],
  ["/repos/a/b/contents/policies/users/roles", "/repos/*/*/contents/*"],
  ["/v1/policies/acl/users", "/policies/*"],
  ["/v1/kv/x9/users/passwords", "/kv/*"],
  ["/v1/charts/x9/network", "/charts/*/*"],
  ["/api/v1/monitor/database", "/monitor/*"],
  ["/api/v1/monitor/users", "/monitor/*"],
  ["/api/v1/xyzzies/users", "/*"],
  ["/v1/secrets/users/7", "/secrets/*"],
  ["/network/database", "/*"],
  ["/payments/_doc/1", "/*"],
  ["/v2/secret-project/tags/list", "/*"],
  ["/v2/library/database/manifests/latest", "/*"],
])("names %s as %s", (path, kinds) => {
  expect(kindsInPath(path, "x", scrubber())).toBe(kinds);
});

it.each([
  ["/v1/secret/data/database/users", "/secret/*"],
  ["/v1/accounts/x9/users", "/*"],
  ["/v1/auth/users/login/admin", "/auth/*"],
  ["/v1/sys/policies/acl/users", "/sys/policies/*"],
])("takes all of Vault's %s for the user's but %s", (path, kinds) => {
  expect(kindsInPath(path, "vault", scrubber())).toBe(kinds);
});

it("keeps back a value that the run was given, and knows the nouns of its resource types", () => {
  const scrub = scrubber({ secrets: ["volumes"] });
  expect(kindsInPath("/v1/ovens/7/volumes/8/status", "kiln", scrub)).toBe("/*/*/*/*/status");
  scrub.known.addVertex("kiln_oven.a");
  expect(kindsInPath("/v1/ovens/7/volumes/8/status", "kiln", scrub)).toBe("/ovens/*/*/*/status");
});
