// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are HCL's templates
import { describe, expect, it } from "vitest";
import { block, call, configurationOf, resource } from "./support.ts";

const placeOf = (configuration, address) => Object.values(configuration.fileLineOf(address) ?? {}).join(":");

describe("HCL", () => {
  it.each([
    "1e3",
    "[-1E+3, 2e-2]",
    '"${1e3}"',
    "var.a[ * ].b",
    "var.a . * . b",
    "provider :: a :: b(1)",
    '{\n a = b\n ("x") = 2\n -1 = 3\n}',
  ])("reads %j, and the names and references beside it", async (value) => {
    const configuration = await configurationOf({
      "main.tf":
        resource("r", `triggers = [${value}, null_resource.a-1e3.id]`) + resource("a-1e3") + call("m", "./1e3"),
      "1e3/main.tf": resource("inner"),
    });
    expect(configuration.gaps).toEqual([]);
    expect(placeOf(configuration, "null_resource.a-1e3")).toBe(`main.tf:${3 + value.split("\n").length}`);
    expect(configuration.whyWaits("null_resource.r", "null_resource.a-1e3").by).toBe("reference");
  });

  it.each(["a = [", 'a = "open', "a = = 1", "}", "nested {", "a = <<É\nx\nÉ"])(
    "loses only the block that has %j",
    async (fault) => {
      const quoted = `a = <<-TEXT\n${resource("quoted")}TEXT\n/*\n${resource("commented")}*/`;
      const before = resource("first", quoted) + resource("broken", fault);
      const configuration = await configurationOf({
        "main.tf": before + resource("last", "depends_on = [null_resource.first]") + block("locals", "x = 1e3"),
      });
      const line = before.split("\n").length;
      expect(configuration.gaps).toEqual([{ what: "main.tf", reason: "syntax" }]);
      expect(
        ["first", "quoted", "commented", "broken", "last"].map((name) =>
          placeOf(configuration, `null_resource.${name}`),
        ),
      ).toEqual(["main.tf:1", "", "", "", `main.tf:${line}`]);
      expect(configuration.dependsOn("null_resource.last").source.line).toBe(line + 1);
      expect(placeOf(configuration, "local.x")).toBe(`main.tf:${line + 4}`);
      expect(configuration.whyWaits("null_resource.first", "null_resource.last").by).toBe("unknown");
    },
  );
});

describe("JSON", () => {
  const MAIN = `{
  "//": { "resource": "a comment" },
  "terraform": { "backend": { "s3": { "bucket": "hunter2" } } },
  "provider": { "null": [{}, { "alias": "far", "skip_it": true, "x": "\${null_resource.keys.id}" }] },
  "locals": { "provider": "not an expression", "id": "%{ if true }\${lookup(null_resource.a[\\"k\\"], \\"id\\")}%{ endif }" },
  "resource": [{ "null_resource": {
    "a": { "//": "\${null_resource.b.id}", "triggers": { "escaped": "$\${null_resource.b.id}", "n": 1e3 } },
    "b": { "triggers": [{ "\${local.id}": "" }] },
    "c": { "depends_on": ["null_resource.a[0]", "module.m"] },
    "d": { "lifecycle": { "replace_triggered_by": ["null_resource.a"] } },
    "e": { "provider": "null.far" },
    "keys": {}
  } }],
  "module": { "m": { "source": "./m", "providers": { "null": "null.far" } } },
  "check": { "up": { "data": { "http": { "scoped": {} } } } }
}`;
  const FILES = { "main.tf.json": MAIN, "m/main.tf": resource("inner") };

  it("places each kind of block", async () => {
    const configuration = await configurationOf(FILES);
    expect(configuration.gaps).toEqual([]);
    const addresses = ["provider.null.far", "local.id", "null_resource.b", "module.m", "data.http.scoped"];
    expect(addresses.map((address) => configuration.fileLineOf(address).line)).toEqual([4, 5, 8, 14, 15]);
    expect(configuration.backend).toEqual({ file: "main.tf.json", line: 3 });
    expect(configuration.fileLineOfArgument("provider.null.far", "skip_it").line).toBe(4);
    expect(configuration.dependsOn("null_resource.c").targets).toEqual(["null_resource.a", "module.m"]);
  });

  it.each([
    ["null_resource.b", "a", "reference"],
    ["null_resource.a", "b", "neither"],
    ["null_resource.c", "a", "depends_on"],
    ["null_resource.d", "a", "reference"],
    ["null_resource.e", "keys", "reference"],
    ["module.m.null_resource.inner", "keys", "reference"],
  ])("knows why %s waits for %s: %s", async (waiter, awaited, by) => {
    expect((await configurationOf(FILES)).whyWaits(waiter, `null_resource.${awaited}`).by).toBe(by);
  });

  it("prefers .tofu.json for OpenTofu only, and applies an override", async () => {
    const files = {
      ...FILES,
      "main.tofu.json": MAIN,
      "a_override.tf.json": '{ "module": { "m": { "source": "./new" } } }',
      "new/main.tf": resource("inner"),
    };
    const [terraform, tofu] = await Promise.all(
      ["terraform", "opentofu"].map((tool) => configurationOf(files, { tool })),
    );
    expect([terraform, tofu].map((each) => placeOf(each, "module.m"))).toEqual([
      "main.tf.json:14",
      "main.tofu.json:14",
    ]);
    expect(placeOf(tofu, "module.m.null_resource.inner")).toBe("new/main.tf:1");
  });

  it.each(["", "{", "[".repeat(1e5), '{ "locals": { "a": "${" } }'])(
    "names a file that is broken: %#",
    async (text) => {
      const { gaps } = await configurationOf({ "main.tf.json": text });
      expect(gaps).toEqual([{ what: "main.tf.json", reason: "syntax" }]);
    },
  );
});
