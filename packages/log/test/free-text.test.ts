import fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
  assemble,
  begin,
  done,
  failed,
  log,
  opening,
  plugin,
  read,
  resource,
  trace,
  walk,
} from "../../../test/support/traces.ts";
import { LogReader, secretsOf } from "../src/index.ts";

const failure = (summary, args = undefined) =>
  log(
    opening(args),
    walk(0),
    begin(1, "kiln_oven.zephyr"),
    done(2, "kiln_oven.zephyr"),
    begin(3, "x_a.one"),
    failed(4, "x_a.one", summary),
  );
const summaryOf = (summary, options = {}, args = undefined) =>
  resource(trace(failure(summary, args), options), "x_a.one").error;

const TEMPLATES = [
  "expected length of tunnel1_preshared_key to be in the range (8 - 64), got VALUE",
  "invalid value VALUE",
  "VALUE is not a valid name",
  "creating IAM Role (VALUE): AccessDenied",
  "cannot use VALUE: connection refused",
  'rpc error: code = Unknown desc = failed with VALUE, error="bad input VALUE"',
];

it.each([
  "hunter2",
  "Tr0ub4dor",
  "sunshine",
  "483920",
  "db-admin-password",
  "SecretAdminPassword",
  "top_secret_value",
  "Password1",
  "пароль",
  "0f6a1918-8345-4d3d-b086-196651a1a692",
  "key.example.org",
])("lets no word leave that is not known to be harmless: %s", (secret) => {
  for (const template of TEMPLATES) {
    const text = template.replaceAll("VALUE", secret);
    expect(summaryOf(text)).toBe(template.replaceAll("VALUE", "***"));
    expect(JSON.stringify(read(failure("no") + log([plugin(5, "x", `panic: ${text}`)])))).not.toContain(secret);
  }
});

it("lets no four characters of a generated password leave", () => {
  // The characters of random_password, drawn evenly.
  const characters = [..."abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!@#$%&*()-_=+[]{}<>:?"];
  const passwords = fc.noBias(fc.string({ unit: fc.constantFrom(...characters), minLength: 12, maxLength: 32 }));
  fc.assert(
    fc.property(passwords, fc.constantFrom(...TEMPLATES), (password, template) => {
      const summary = summaryOf(template.replaceAll("VALUE", () => password));
      const pieces = Array.from({ length: password.length - 3 }, (_, at) => password.slice(at, at + 4));
      expect(pieces.filter((piece) => summary.includes(piece) && !template.includes(piece))).toEqual([]);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

it.each([
  ['the name "access denied" is taken', "the name *** is taken"],
  ["the name 'access denied' isn't valid, and `read only` is not", "the name *** isn't valid, and *** is not"],
  ["the name “access denied” is taken", "the name *** is taken"],
  ['the name "access denied', "the name ***"],
  ["expected a number, got open the gate, please: invalid syntax", "expected a number, got ***: invalid syntax"],
  ["failed: user=admin, name = default attempt=3", "failed: user=***, name = *** attempt=3"],
  ['{"message":"no such user","user":"admin","port":22}', '{"message":"no such user",***:***,***:***}'],
  ["expected 8 characters, got go. 420", "expected 8 characters, got ***"],
  ["got error open door", "got ***"],
  ["password=open the door, attempt=3", "password=***, attempt=3"],
  ["creating SSM Parameter (master key): denied", "creating SSM Parameter (***): denied"],
  ['The argument "open door" is invalid', "The argument *** is invalid"],
  ["code: CorrectHorseBattery", "code: ***"],
  ["invalid password: admin", "invalid password: ***"],
  ["invalid value root", "invalid value ***"],
  ["creating IAM Role (admin): denied", "creating IAM Role (***): denied"],
  [
    "Error running command 'login admin': exit status 7. Output: access denied",
    "Error running command ***: exit status 7",
  ],
  ["exit status 7. Output: access denied", "exit status 7. Output: ***"],
  ['Get "https://api.example.test/users/admin": EOF', 'Get "https://api.example.test/***": EOF'],
])("keeps a value behind though it is made of common words: %s", (text, expected) => {
  expect(summaryOf(text)).toBe(expected);
});

it.each([
  'request failed: error="connection refused"',
  "rpc error: code = DeadlineExceeded desc = context deadline exceeded",
  "unexpected status 409 (409 Conflict) with error: OperationNotAllowed: the quota is exceeded",
  "api error KilnTooHot: the request was throttled",
  "api error InvalidAMIID.NotFound: no such image",
  'Code="PrivateIPAddressIsAllocated" InnerError={"code":"ForbiddenByFirewall"}',
  "OData error: Authorization_RequestDenied: Insufficient privileges",
  'oauth2: "invalid_grant"',
  'exec: "aws": executable file not found',
  "request failed, got 503 Service Unavailable",
  'POST "https://api.example.test": 400 Bad Request {"errors":[{"code":81058,"message":"The record already exists."}]}',
  '{"errors":["permission denied"]}',
  "not authorized to perform: iam:PassRole",
  "unexpected state 'incompatible-parameters', wanted target 'available, backing-up'",
  "KilnOverheatedException: try again in 1m30s",
  "authenticating with password: connection refused",
  "dial tcp: lookup vault.corp.example on 127.0.0.53:53: no such host",
  "tls: failed to verify certificate: x509: certificate signed by unknown authority",
  "googleapi: got HTTP response code 404",
  "'' expected type 'string', got unconvertible type '[]interface {}'",
  "runtime error: index out of range [5] with length 3",
  "is not authorized to perform: ec2:RunInstances in us-east-1",
  "Signature expired: 20260309T081501Z is now earlier than 20260309T090002Z",
  '"admin_password": conflicts with admin_ssh_key',
  "Error 403: Required 'compute.instances.create' permission",
  "Value *** at 'masterUserPassword' failed to satisfy constraint",
])("keeps a code and a cause readable: %s", (text) => {
  expect(summaryOf(text)).toBe(text);
});

it("keeps the names of the run's own graph, and no other of their shape", () => {
  expect(summaryOf('kiln cannot read kiln_oven.zephyr[0], "kiln_oven.zephyr" or kiln_oven.hunter2')).toBe(
    'kiln cannot read kiln_oven.zephyr[0], "kiln_oven.zephyr" or ***',
  );
});

it("shows a value that the user says is no secret", () => {
  const secrets = secretsOf(["-var=env=prod7"], {});
  expect(summaryOf('no such stage "prod7"', { secrets })).toBe("no such stage ***");
  expect(summaryOf('no such stage "prod7"', { secrets, notSecret: ["env"] })).toBe('no such stage "prod7"');
});

describe("a value that a saved log's own command line gives away", () => {
  const args = '"apply", "-var", "phrase=open the gate", "-backend-config=password=private"';
  const text = "cannot use Open The Gate with a private key";

  it("stays behind", () => {
    expect(summaryOf(text)).toBe(text);
    expect(summaryOf(text, {}, args)).toBe("cannot use *** with a *** key");
  });

  it("stays behind after a restart, though no snapshot holds it", () => {
    const bytes = Buffer.from(failure(text, args));
    const options = { source: "test", machineSalt: "machine" };
    const first = new LogReader(options);
    const early = first.push(bytes.subarray(0, bytes.indexOf("x_a.one")));
    const stored = JSON.stringify(first.snapshot());
    expect(stored).not.toMatch(/gate|private/);
    const second = new LogReader(options, JSON.parse(stored));
    const late = [...second.push(bytes.subarray(JSON.parse(stored).offset)), ...second.finish()];
    expect(resource(assemble([...early, ...late]), "x_a.one").error).toBe("cannot use *** with a *** key");
  });
});

it.each([
  ["Using code 731 942 for login", "Using code *** for login"],
  ["Using code 731-942.", "Using code ***."],
  ["Using 73 19 42 for login", "Using *** for login"],
  ["Using 731000 for login", "Using *** for login"],
  ["rate limit for code 65536", "rate limit for code ***"],
  ["expected length to be in the range (1 - 65535)"],
  ["must be in the range 100-599"],
  ["the body has 65536 bytes"],
  ["unexpected status 404 404 page not found"],
  ["attempt 3 of 25 on port 38417 failed with status 503 after 120s"],
  ["expired on 2026-03-09 08:15:00"],
])("lets a long number leave only as a measure: %s", (text, left = text) => {
  expect(summaryOf(text)).toBe(left);
});

describe("a known value that the allow-list would pass", () => {
  const values = { pin: "482", user: "Master", phrase: "correct table window network" };
  const args = Object.entries(values).flatMap(([name, value]) => ["-var", `${name}=${value}`]);
  const logged = ["apply", ...args].map((word) => JSON.stringify(word)).join(", ");

  it.each([
    ["login with 482 was refused: status 403", "login with *** was refused: status 403"],
    ["user master was refused", "user *** was refused"],
    ["name correct table window was too long", "name *** was too long"],
    ["the table was not found", "the table was not found"],
  ])("stays behind in: %s", (summary, left) => {
    expect(summaryOf(summary, { secrets: secretsOf(args, {}) })).toBe(left);
    expect(summaryOf(summary, {}, logged)).toBe(left);
  });
});

it.each([
  ["command failed: exit status 1, output: open door 123", "command failed: exit status 1, output: ***"],
  ["script failed with output open door", "script failed with output ***"],
  ["command failed: stderr = open door", "command failed: stderr = ***"],
  ["command failed: standard error: open door", "command failed: standard error: ***"],
  ["Error running command 'open door': signal: killed. Output: open", "Error running command ***: signal: killed"],
  ["reading output: connection refused", "reading output: connection refused"],
])("keeps a program's output out of: %s", (summary, left) => {
  expect(summaryOf(summary)).toBe(left);
});
