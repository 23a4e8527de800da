import { expect, it } from "vitest";
import { PastTimes, usualTimesOf } from "../src/estimate/index.ts";

const pastOf = (...times) => new PastTimes([{ times, isOwn: true }]);
const create = (address, ms) => ({ address, action: "create", ms });

it("has what the lookup of a change gives, and the refreshes that three plans agree on", () => {
  const past = pastOf(create("aws_db_instance.a[0]", 1000), create("aws_db_instance.a[1]", 3000));
  const top = [{ name: "data.external.slow", type: "external", activity: "refresh", totalMs: 9000 }];
  const plan = { resources: { top }, types: { top: [] } };
  expect(usualTimesOf(past, [plan, plan, plan])).toMatchObject({
    "resource create aws_db_instance.a[1]": past.usual({ name: "aws_db_instance.a[1]", action: "create" }).ms,
    "block create aws_db_instance.a": 2000,
    "resource refresh data.external.slow": 9000,
  });
  expect(usualTimesOf(pastOf(), [plan, plan])).toEqual({});
});

it("keeps types, blocks and the slowest resources when there are too many", () => {
  const table = usualTimesOf(pastOf(...Array.from({ length: 5000 }, (_, n) => create(`a_b.c[${n}]`, n))), []);
  const keys = Object.keys(table);
  expect(keys.join("").length).toBeLessThanOrEqual(64 * 1024);
  expect(keys).toEqual(
    expect.arrayContaining(["project create a_b", "block create a_b.c", "resource create a_b.c[4999]"]),
  );
});
