import { causeOf } from "@tfwalk/analysis/summary";
import { expect, it } from "vitest";

const CAUSES = {
  EntityAlreadyExists: [
    "creating IAM Role (***): operation error IAM: CreateRole, https response error StatusCode: 409, RequestID: 1f2e, EntityAlreadyExists: Role with name *** already exists.",
    "Error creating IAM User deployer: EntityAlreadyExists: User with name deployer already exists. status code: 409, request id: 77aa",
  ],
  "InvalidGroup.Duplicate": ["creating Security Group (web): api error InvalidGroup.Duplicate: it exists"],
  DBInstanceAlreadyExists: ["creating RDS DB Instance (***): DBInstanceAlreadyExists: DB instance already exists"],
  AuthorizationFailed: [
    'network.SubnetsClient#CreateOrUpdate: Failure sending request: StatusCode=403 -- Original Error: Code="AuthorizationFailed" Message=***',
    "creating Vault (Subscription: ***): performing CreateOrUpdate: unexpected status 403 with error: AuthorizationFailed: no access",
  ],
  alreadyExists: [
    "Error creating Network: googleapi: Error 409: The resource *** already exists, alreadyExists",
    "Error creating Disk: googleapi: Error 409: The resource 'a/b' already exists, alreadyExists",
  ],
  PermissionDenied: ["reading the key: rpc error: code = PermissionDenied desc = not for you"],
  "the quota of … ovens is used up": [
    "creating oven_vm.a[0]: the quota of 20 ovens is used up (request 9f3c-11aa)",
    "failed to update the tray: rpc: the quota of 5 ovens is used up.",
  ],
  "dial tcp …: connect: connection refused": [
    'Get "https://a.example/***": dial tcp 10.0.0.1:443: connect: connection refused',
    'creating a bucket: Post "https://b.example/***": dial tcp [2001:db8::5f]:8443: connect: connection refused',
  ],
  BucketAlreadyExists: [
    "creating S3 Bucket (***): operation error S3: CreateBucket, https response error StatusCode: 409, BucketAlreadyExists:",
  ],
  AccessDenied: [
    "reading IAM Role (***): operation error IAM: GetRole, https response error StatusCode: 403, api error AccessDenied: not allowed on resource: MyRole",
    "reading the function: AccessDenied: not for you. Function: OrdersApi",
  ],
  OptInRequired: [
    "operation error EC2: RunInstances, https response error StatusCode: 401, api error OptInRequired: subscribe first",
    "operation error SQS: CreateQueue, https response error StatusCode: 401, RequestID: 1f2e, OptInRequired: not yet",
  ],
  "context deadline exceeded": [
    "creating a table: operation error DynamoDB: CreateTable, context deadline exceeded",
    "reading Route 53 Zone (***): operation error Route 53: GetHostedZone, context deadline exceeded",
    "context deadline exceeded",
  ],
  "dial tcp: lookup …: no such host": [
    'reading a CDN: operation error CloudFront: GetDistribution, https response error StatusCode: 0, RequestID: , request send failed, Get "https://a.example/***": dial tcp: lookup a.example: no such host',
    'Post "https://b.example/***": dial tcp: lookup b.example: no such host',
  ],
  "GitHub: rate limit exceeded": ["creating a team: GitHub: rate limit exceeded"],
  "Missing API key: set the token": ["Missing API key: set the token"],
  "401 Bad credentials": [
    "GET https://api.example/***: 401 Bad credentials []",
    "POST https://api.example/***: 401 Bad credentials []",
  ],
  "status 403": ["creating Identity (Subscription: ***: status 403", "reading a group: status 403"],
  "status 404": ["reading a group: status 404"],
  "Invalid for_each argument": ["Invalid for_each argument"],
  "Invalid count argument": ["Invalid count argument"],
  "Error running command": ["Error running command ***: exit status 7", "Error running command 'make': exit status 2"],
};

it.each(Object.entries(CAUSES))("finds %s, whatever the resource and the request", (cause, errors) => {
  expect(errors.map(causeOf)).toEqual(errors.map(() => cause));
});
