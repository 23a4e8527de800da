import { describe, expect, it } from "vitest";
import { apply, at, batches, reportOf, resource, rpc, span } from "./runs.ts";

const GIB = 2 ** 30;
const usage = (more = {}) => ({
  "terraform.usage.cores": 2,
  "terraform.usage.cpu_ms": 100,
  "terraform.usage.private_bytes": GIB,
  "terraform.usage.memory_limit_bytes": 8 * GIB,
  ...more,
});
const event = (name, seconds, attributes = {}) => ({ name, timeUs: at(seconds), attributes });
const child = (name, start, end, attributes = {}, children = []) =>
  span("process", name, start, end, { "terraform.usage.cpu_ms": 0, ...attributes }, children);
const connection = (state, start, end, more = {}) =>
  event("connection", start, {
    "terraform.connection.state": state,
    "network.peer.address": "192.0.2.7",
    "network.peer.port": 443,
    "process.executable.name": "terraform-provider-kiln",
    "terraform.provider": "kiln",
    "terraform.usage.duration_ms": (end - start) * 1000,
    ...more,
  });
const provisioned = (address, end, ...children) =>
  resource(address, 0, end, {
    children: [span("step", "provisioner local-exec", 0, end, { "terraform.step": "provisioner" }, children)],
  });
const wordsOf = ({ title, details, advice }) => [title, ...details, advice?.text].join(" ");

describe("a child", () => {
  it("leads the resources that it held, as their provider's", async () => {
    const helper = child("get-token.sh", 0.1, 15, { "terraform.provider": "kiln" });
    const held = [0, 1, 2, 3].map((n) =>
      resource(`kiln_oven.o[${n}]`, 0, 15.2, { children: [rpc("kiln", 0, 15.2, n ? [] : [helper])] }),
    );
    const [first] = (await reportOf(apply(15.2, held, usage()))).findings;
    expect(first).toMatchObject({ rule: "child_process", facts: { name: "get-token.sh", held: { count: 4 } } });
    expect(first.title).toMatch(/^The kiln provider waited 14\.9s for get-token\.sh/);
    expect(wordsOf(first)).not.toContain("computing");
  });

  it("takes the place of the stall that times alone suggest", async () => {
    const helper = child("get-token.sh", 0.1, 9.3, { "terraform.provider": "kiln" });
    const findingsWith = async (children) => {
      const held = [0, 1, 2].map((n) =>
        resource(`kiln_oven.o[${n}]`, 0, 9.4, { children: [rpc("kiln", 0, 9.4, n ? [] : children)] }),
      );
      const quick = [3, 4, 5].map((n) => resource(`kiln_oven.o[${n}]`, 9.4, 9.5));
      return (await reportOf(apply(9.5, [...held, ...quick], usage()))).findings.map(({ rule }) => rule);
    };
    expect(await findingsWith([])).toContain("shared_stall");
    expect(await findingsWith([helper])).toEqual(["child_process"]);
  });

  it("is said to have run during the work, whatever sentence comes before", async () => {
    const { findings } = await reportOf(
      apply(10, [provisioned("null_resource.nap", 10, child("sleep", 0, 10))], usage()),
    );
    expect(findings[0].details.at(-1)).toBe("During this work, sleep ran for 10s.");
  });

  it("is known by the busiest of a pipeline", async () => {
    const pipeline = [child("cat", 0, 10), child("xz", 0.1, 10, { "terraform.usage.cpu_ms": 9000 })];
    const work = provisioned("null_resource.pack", 10, child("sh", 0, 10, {}, pipeline));
    expect((await reportOf(apply(10, [work], usage()))).findings[0].facts.name).toBe("xz");
  });

  it("is known by what its launcher ran", async () => {
    const shell = child("sh", 0, 10, {}, [child("timeout", 0, 10, {}, [child("git", 0, 10)])]);
    const work = provisioned("null_resource.fetch", 10, shell);
    expect((await reportOf(apply(10, [work], usage()))).findings[0].facts.name).toBe("git");
  });

  it("is known by the command that its shell ran, and said to compute if it did", async () => {
    const shell = child("sh", 0, 10, { "terraform.usage.cpu_ms": 9500 }, [child("build.py", 0, 10)]);
    const provisioner = span("step", "provisioner local-exec", 0, 10, { "terraform.step": "provisioner" }, [shell]);
    const { findings } = await reportOf(
      apply(10, [resource("null_resource.image", 0, 10, { children: [provisioner] })], usage()),
    );
    expect(findings.map(({ rule, kind }) => [rule, kind])).toEqual([["child_process", "slow_resource"]]);
    expect(wordsOf(findings[0])).toMatch(/^null_resource\.image waited 10s for build\.py.*computing/);
  });
});

describe("a connection", () => {
  const firstWith = async (...events) =>
    (await reportOf(apply(20, [resource("kiln_oven.o", 0, 20)], usage(), { events }))).findings[0];

  it("that is never made is the cause, with its address", async () => {
    const first = await firstWith(connection("connecting", 0.5, 19.8));
    expect(first).toMatchObject({ rule: "connecting", advice: { id: "open_route", subject: "192.0.2.7:443" } });
  });

  it("promises no saving where other work takes as long", async () => {
    const other = resource("null_resource.nap", 0, 19.95, { attributes: { "terraform.provider": "null" } });
    const events = [connection("connecting", 0.5, 19.8)];
    const { findings } = await reportOf(apply(20, [other, resource("kiln_oven.o", 0.1, 20)], usage(), { events }));
    expect(findings.find(({ rule }) => rule === "connecting").advice.text).toMatch(/reach it\.$/);
  });

  it.each([
    [8, "unanswered"],
    [12, "process"],
  ])("that gets no answer after a helper of %d s is told if it took longer", async (end, on) => {
    const helper = child("get-token.sh", 0, end, { "terraform.provider": "kiln" });
    const failed = resource("kiln_oven.o", 0, 20, { error: "timeout", children: [rpc("kiln", 0, 20, [helper])] });
    const events = [connection("unanswered", end, 20)];
    const { findings } = await reportOf(apply(20, [failed], usage({ "terraform.result": "failure" }), { events }));
    expect(findings[0].facts.waitedFor.on).toBe(on);
  });

  const of = (process) => ({ "process.executable.name": process, "terraform.provider": undefined });

  it.each([
    [8, []],
    [5.4, ["null_resource.fetch"]],
  ])("of one provisioner's command holds no other, which ends at %d s", async (end, held) => {
    const curl = child("curl", 0, 6, { "terraform.process.id": "1" });
    const work = [
      provisioned("null_resource.fetch", 6, curl),
      provisioned("null_resource.nap", end, child("curl", 0, end, { "terraform.process.id": "2" })),
    ];
    const { findings } = await reportOf(
      apply(8, work, usage(), {
        events: [connection("connecting", 0.2, 6, { ...of("curl"), "terraform.process.id": "1" })],
      }),
    );
    const blamed = findings.filter((finding) => wordsOf(finding).includes("firewall"));
    expect(blamed.flatMap(({ facts }) => facts.held?.names ?? facts.block)).toEqual(held);
  });

  it("that is not answered is told with the script that waits for it", async () => {
    const work = [provisioned("null_resource.fetch", 8, child("fetch.sh", 0, 8, { "terraform.process.id": "1" }))];
    const events = [connection("unanswered", 0.2, 8, { ...of("curl"), "terraform.process.id": "1" })];
    const [first] = (await reportOf(apply(8, work, usage(), { events }))).findings;
    expect(wordsOf(first)).toMatch(/waited 8s for fetch\.sh.* curl was connected to 192\.0\.2\.7:443 .* no answer/);
  });

  it("of one of two commands that cannot be told apart is given to neither alone", async () => {
    const either = (id) =>
      child("a.sh or b.sh", 0, 8, { "terraform.process.id": id, "terraform.process.candidates": ["a.sh", "b.sh"] });
    const work = [provisioned("null_resource.a", 8, either("1")), provisioned("null_resource.b", 8, either("2"))];
    const events = [connection("connecting", 0.2, 8, { ...of("curl"), "terraform.process.id": "1" })];
    const { findings } = await reportOf(apply(8, work, usage(), { events }));
    expect(wordsOf(findings.find(({ rule }) => rule === "connecting"))).toContain(
      "likely held up null_resource.a, null_resource.b",
    );
  });

  it.each([
    ["as it asks for its latest version", [span("step", "lock state", 0, 8, { "terraform.step": "state_lock" })], 3.2],
    ["beside a local command", [provisioned("null_resource.nap", 8)], 7],
  ])("of Terraform's own holds nothing %s", async (_, work, end) => {
    const events = [connection("connecting", 0.2, end, of("terraform"))];
    const { findings } = await reportOf(apply(8, work, usage(), { events }));
    expect(findings.map(wordsOf).join()).not.toContain("firewall");
  });

  it.each(["unanswered", "open"])("that is %s is no firewall", async (state) => {
    const first = await firstWith(connection(state, 0.5, 19.8));
    expect(first).toMatchObject({ rule: "slow_resource", facts: { waitedFor: { on: state, port: 443 } } });
    expect(wordsOf(first)).not.toContain("firewall");
  });
});

describe("forty resources in ten slots", () => {
  function reportWith(coresUsed, more = {}) {
    const boundMs = coresUsed > 1.7 ? 20_000 : 0;
    const figures = { "terraform.usage.cpu_ms": coresUsed * 20_000, "terraform.usage.bound_ms": boundMs };
    const events = [
      event("usage", 20, { ...figures, "terraform.usage.duration_ms": 20_000 }),
      event("process_usage", 20, {
        ...figures,
        "process.executable.name": "terraform-provider-aws",
        "terraform.provider": "aws",
      }),
    ];
    return reportOf(apply(20, batches(40, 5, 10), usage({ ...figures, ...more }), { events }));
  }

  it("are told to use more while the cores are idle", async () => {
    expect((await reportWith(0.05)).fixes.map(({ id }) => id)).toEqual(["raise_parallelism"]);
  });

  it("are promised no more than the cores allow", async () => {
    expect((await reportWith(1)).floor.runMs).toBe(10_000);
  });

  it("are told to get more cores, and never more slots, when those are full", async () => {
    const { findings, fixes, whatIf } = await reportWith(1.9, { "terraform.usage.quota": true });
    expect(findings[0]).toMatchObject({
      rule: "processor",
      facts: { by: "quota", users: [{ name: "terraform-provider-aws" }] },
    });
    expect(fixes.map(({ id }) => id)).toEqual(["add_cores"]);
    expect(fixes[0].text).toContain("GOGC=400");
    expect(whatIf.at(-1).runMs).toBe(20_000);
  });

  it.each([{ "terraform.usage.memory_limit_bytes": 3 * GIB }, { "terraform.usage.tunes_gc": true }])(
    "get no GOGC with %o",
    async (more) => {
      expect((await reportWith(1.9, more)).fixes[0].text).not.toContain("GOGC");
    },
  );
});

it.each([
  ["twice the quota", { "terraform.usage.cores": 0.5, "terraform.usage.quota": true }, [2500, 5000], 10_000],
  ["all of its cores", {}, [4000, 4000], 16_000],
])("promises a starved run no more than %s could save", async (_, machine, used, mostMs) => {
  const events = used.map((cpuMs, at) =>
    event("usage", 10 * (at + 1), {
      "terraform.usage.cpu_ms": cpuMs,
      "terraform.usage.waited_ms": 60_000,
      "terraform.usage.bound_ms": 10_000,
      "terraform.usage.duration_ms": 10_000,
    }),
  );
  const figures = { "terraform.usage.cpu_ms": used[0] + used[1], "terraform.usage.bound_ms": 20_000, ...machine };
  const { findings } = await reportOf(apply(20, [resource("kiln_oven.o", 0, 20)], usage(figures), { events }));
  expect(findings.find(({ rule }) => rule === "processor").advice.savingMs).toBe(mostMs);
});

it("advises once on a credential helper that the provider's log also speaks of", async () => {
  const kiln = { "terraform.provider": "kiln" };
  const said = event("quote", 0.5, {
    ...kiln,
    "terraform.quote.text": "Retrieving credentials",
    "terraform.quote.place": "before_silence",
    "terraform.quote.duration_ms": 9000,
  });
  const idsWith = async (...children) => {
    const start = span("provider_init", "init kiln", 0, 10, kiln, children);
    const provider = span("vertex", "provider.kiln", 0, 10, { ...kiln, "terraform.vertex.kind": "provider" }, [start]);
    return (await reportOf(apply(10, [provider], usage(), { events: [said] }))).fixes.map(({ id }) => id);
  };
  expect(await idsWith()).toEqual(["speed_up_credentials:kiln"]);
  expect(await idsWith(child("creds.sh", 0.5, 9.5, kiln))).toEqual(["speed_up_command:creds.sh"]);
});

it.each([
  [3000, "processor"],
  [19_000, "own_work"],
])("of a run that Terraform itself filled, and that got %i ms of each 10 s, puts %s first", async (cpuMs, rule) => {
  const bound = {
    "terraform.usage.waited_ms": 60_000,
    "terraform.usage.bound_ms": 10_000,
    "terraform.usage.duration_ms": 10_000,
  };
  const events = [10, 20].map((end) => event("usage", end, { "terraform.usage.cpu_ms": cpuMs, ...bound }));
  const figures = usage({ "terraform.usage.cpu_ms": cpuMs * 2, "terraform.usage.bound_ms": 20_000 });
  const own = batches(100, 2, 10, () => ({ attributes: { "terraform.provider": "terraform" } }));
  expect((await reportOf(apply(20, own, figures, { events }))).findings[0].rule).toBe(rule);
});

it.each([
  ["SIGKILL", 0, /killed by SIGKILL\. The kernel counted no out-of-memory kill/],
  ["SIGKILL", undefined, /killed by SIGKILL\.(?!.*memory)/],
  ["SIGTERM", 0, /killed by SIGTERM\.(?!.*memory)/],
])("says that %s ended Terraform, with %s kills for memory", async (signal, kills, words) => {
  const attributes = usage({ "terraform.result": "incomplete", "terraform.usage.memory_kills": kills });
  for (const outcome of ["unfinished", "ok"]) {
    const work = [resource("kiln_oven.o", 0, 10, { attributes: { "terraform.outcome": outcome } })];
    const { findings } = await reportOf(apply(10, work, attributes, { error: `killed by ${signal}` }));
    expect(wordsOf(findings[0])).toMatch(words);
  }
});

describe("a provider that was killed", () => {
  const death = event("exception", 9, {
    "exception.type": "provider exit",
    "exception.message": "signal: killed",
    "terraform.provider": "kiln",
  });
  async function firstWith(kills, ...events) {
    const failed = [resource("kiln_oven.o", 0, 9, { error: "Plugin did not respond" })];
    const attributes = usage({ "terraform.result": "failure", "terraform.usage.memory_kills": kills });
    return (await reportOf(apply(10, failed, attributes, { events: [death, ...events] }))).findings[0];
  }

  it("died for memory if the kernel counted a kill then", async () => {
    expect(await firstWith(1, event("memory_kill", 9.2))).toMatchObject({
      rule: "memory",
      facts: { provider: "kiln" },
    });
  });

  it("died for memory even if Terraform ended before it logged that", async () => {
    const failed = [resource("kiln_oven.o", 0, 9, { error: "Plugin did not respond" })];
    const run = apply(10, failed, usage({ "terraform.result": "failure" }), { events: [event("memory_kill", 9.2)] });
    expect((await reportOf(run)).findings[0].title).toBe("The kiln provider was killed because memory ran out");
  });

  it("did not if it counted none", async () => {
    expect(wordsOf(await firstWith(0))).toContain("counted no out-of-memory kill");
  });

  it("is not judged by a kill at another time, nor where none are counted", async () => {
    expect(wordsOf(await firstWith(1, event("memory_kill", 2)))).not.toContain("memory");
    expect(wordsOf(await firstWith(undefined))).not.toContain("memory");
  });
});

it.each([
  [undefined, true],
  ["killed by SIGKILL", true],
  ["killed by SIGTERM", false],
])("blames memory for a log that stops at a kill, with the exit %s: %s", async (error, isBlamed) => {
  const open = [resource("kiln_oven.o", 0, 10, { attributes: { "terraform.outcome": "unfinished" } })];
  const run = apply(10, open, usage({ "terraform.result": "incomplete" }), {
    error,
    events: [event("memory_kill", 10)],
  });
  expect((await reportOf(run)).findings[0].facts.killed === "terraform").toBe(isBlamed);
});
