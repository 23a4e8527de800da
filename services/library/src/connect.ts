import { checkedToken, isServerAddress, SERVER_EXPECTED } from "@tfwalk/host/server-access";
import type { Given } from "@tfwalk/store/query";
import type { QUESTIONS } from "@tfwalk/store/query/questions";
import type * as Api from "./api.ts";

type Name = keyof typeof QUESTIONS;
type ParameterOf<Asked extends Name> = keyof ReturnType<(typeof QUESTIONS)[Asked]["parameters"]["parse"]>;
/** Makes it a type error to give a question a parameter that the client's types lack. */
type Complete = {
  [Asked in Exclude<Name, "top">]: ParameterOf<Asked> extends keyof NonNullable<Parameters<Api.Client[Asked]>[0]>
    ? Api.Client[Asked]
    : never;
};

export const connect: typeof Api.connect = (server, options = {}): Api.Client & Complete => {
  const address = String(server);
  if (!isServerAddress(address)) throw new TypeError(SERVER_EXPECTED);
  const token = checkedToken(options.token, "token");
  const asking =
    <Answer>(name: Name) =>
    async (given: Given = {}) => {
      // Loaded late, so that a program which only reads logs does not wait for them.
      const [{ QUESTIONS }, { checked }, { getJson }] = await Promise.all([
        import("@tfwalk/store/query/questions"),
        import("@tfwalk/store/query"),
        import("@tfwalk/store/query/client"),
      ]);
      checked<unknown>(QUESTIONS[name].parameters, given);
      return getJson<Answer>(address, QUESTIONS[name].route, given, { token });
    };
  return {
    runs: asking("runs"),
    report: asking("report"),
    diff: asking("diff"),
    trends: asking("trends"),
    summary: asking("summary"),
    estimate: asking("estimate"),
    top: asking("top"),
  };
};
