// As much of STS and SSM as `aws_ssm_parameter` needs, on loopback, with delays and throttling to order.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const IDENTITY = `<GetCallerIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><GetCallerIdentityResult>
<Arn>arn:aws:iam::123456789012:user/example</Arn><UserId>EXAMPLE</UserId><Account>123456789012</Account>
</GetCallerIdentityResult></GetCallerIdentityResponse>`;

/**
 * `delayMs` and `throttles` are asked about each call, given as `{ operation, region, name }`.
 * `calls` lists what was answered.
 */
export async function startAwsStandIn({ delayMs = () => 0, throttles = () => false } = {}) {
  const parameters = new Map();
  const calls = [];
  const ssm = {
    PutParameter: ({ Name, Type, Value }) => {
      const ARN = `arn:aws:ssm:eu-west-1:123456789012:parameter${Name}`;
      parameters.set(Name, { Name, Type, Value, ARN, Version: 1, DataType: "text", Tier: "Standard" });
      return { Version: 1, Tier: "Standard" };
    },
    GetParameter: ({ Name }) =>
      parameters.has(Name) ? { Parameter: parameters.get(Name) } : { __type: "ParameterNotFound" },
    DescribeParameters: ({ ParameterFilters }) => ({ Parameters: [parameters.get(ParameterFilters[0].Values[0])] }),
    ListTagsForResource: () => ({ TagList: [] }),
    DeleteParameter: ({ Name }) => (parameters.delete(Name) ? {} : { __type: "ParameterNotFound" }),
  };

  const server = createServer(async (request, response) => {
    const body = await text(request);
    const target = request.headers["x-amz-target"]?.split(".")[1];
    const input = target ? JSON.parse(body) : {};
    const region = request.headers.authorization?.split("/")[2];
    const call = { operation: target ?? "GetCallerIdentity", region, name: input.Name };
    const throttled = throttles(call);
    await sleep(throttled ? 0 : delayMs(call));

    const answer = throttled ? { __type: "ThrottlingException", message: "Rate exceeded" } : ssm[target]?.(input);
    const status = answer?.__type ? 400 : 200;
    calls.push({ ...call, status, throttled });
    response.writeHead(status, {
      "content-type": target ? "application/x-amz-json-1.1" : "text/xml",
      "x-amzn-requestid": crypto.randomUUID(),
    });
    response.end(target ? JSON.stringify(answer) : IDENTITY);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, calls, stop: () => server.close().closeAllConnections() };
}
