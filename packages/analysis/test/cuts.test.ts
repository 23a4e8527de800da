import { describe, expect, it } from "vitest";
import { reportOf, resource, run, vertex, walk } from "./runs.ts";

/** Modules of quick locals, one after another. Each module's first vertex refers to the last of those that it uses. */
function planOf(modules) {
  let now = 0;
  const vertices = Object.entries(modules).flatMap(([name, { size, uses = [] }]) =>
    Array.from({ length: size }, (_, index) => {
      const after = index === 0 ? uses.map((used) => `module.${used}.local.v${modules[used].size - 1}`) : [];
      now += 0.01;
      return vertex("other", `module.${name}.local.v${index}`, now - 0.01, now, { after });
    }),
  );
  return run(now, [walk("plan", 0, now, vertices)], { "terraform.command": "plan" });
}

const adviceFor = async (modules) =>
  (await reportOf(planOf(modules))).findings.find(({ advice }) => advice?.id.startsWith("shrink_graph")).advice;

describe("the module to move out of a large graph", () => {
  it("is one that nothing refers to, when the hub would save little more", async () => {
    const uses = ["core"];
    const advice = await adviceFor({
      core: { size: 350 },
      a: { size: 300, uses },
      b: { size: 200, uses },
      c: { size: 150, uses },
    });
    expect(advice.savingMs).toBeCloseTo(3000, -2.5);
    expect(advice.text).toMatch(
      /^Move module\.a .*It refers to module\.core.*Moving module\.core would save about 3\.5s, but it is used by module\.a, module\.b, module\.c\./,
    );
  });

  it("is the hub when that saves far more, with those that refer to it", async () => {
    const uses = ["core"];
    const advice = await adviceFor({ core: { size: 600 }, a: { size: 250, uses }, b: { size: 150, uses } });
    expect(advice.savingMs).toBeCloseTo(6000, -2.5);
    expect(advice.text).toMatch(/^Move module\.core .*module\.a, module\.b refer to it/);
  });

  it("is never one with references both ways", async () => {
    const advice = await adviceFor({
      base: { size: 150 },
      middle: { size: 600, uses: ["base"] },
      top: { size: 250, uses: ["middle"] },
    });
    expect(advice.text).toMatch(/^Move module\.top /);
    expect(advice.text).not.toContain("Moving module.middle");
    expect(advice.text).toContain("module.middle costs more, but cannot move alone");
  });

  it("is none if one module is the whole graph, and then half is promised", async () => {
    const advice = await adviceFor({ all: { size: 1000 } });
    expect(advice.savingMs).toBeCloseTo(5000, -2.5);
    expect(advice.text).toMatch(/^Split the configuration/);
  });
});

describe("a depends_on under -target", () => {
  const applyOf = (attributes) =>
    run(
      15,
      [
        walk("apply", 0, 15, [
          resource("module.net.aws_vpc.main", 0, 14),
          vertex("other", "module.net (close)", 14, 14, { after: ["module.net.aws_vpc.main"] }),
          vertex("other", "module.app (expand)", 14, 14, { after: ["module.net (close)"] }),
          resource("module.app.aws_thing.t", 14, 15, { after: ["module.app (expand)"] }),
        ]),
      ],
      attributes,
    );
  const savingOf = async (attributes) =>
    (await reportOf(applyOf(attributes))).findings.find(({ rule }) => rule === "depends_on")?.advice.savingMs;

  it("costs all the work that it alone brings into the run", async () => {
    expect(await savingOf({ "terraform.targets": ["module.app"] })).toBe(14_000);
  });

  it("costs only the wait when the other side is a target too", async () => {
    expect(await savingOf({ "terraform.targets": ["module.app", "module.net"] })).toBe(1000);
  });
});
