import { ConverseCommand } from "@aws-sdk/client-bedrock-runtime";
import { SignatureV4 } from "@smithy/signature-v4";
import { describe, expect, test } from "vitest";
import { bedrock } from "../../src/providers/bedrock.js";
import { genericProfile } from "../../src/providers/generic.js";
import { buildProfiles } from "../../src/providers/index.js";
import { upstreamOf } from "../../src/providers/profile.js";
import { withCredentials } from "../../src/sources/live/credentials.js";
import { bedrockClient, CLAUDE, say } from "../support/bedrock.js";
import { readCassettes } from "../support/folders.js";
import { post } from "../support/http.js";
import { recording } from "../support/recording.js";

const OWN = {
  AWS_ACCESS_KEY_ID: "AKIDRECORDER",
  AWS_SECRET_ACCESS_KEY: "made-up-recorder-secret",
  AWS_SESSION_TOKEN: "made-up-recorder-session",
};
const ARN = "arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/abc";
const answer = { output: { message: say("Hi", "assistant") }, stopReason: "end_turn" };
const respond = (response) =>
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(answer));
const record = (env) => recording(respond, { record: "bedrock", env });
const signedFor = (region) =>
  `AWS4-HMAC-SHA256 Credential=AKID/20270101/${region}/bedrock/aws4_request, Signature=0`;

function converse(tape, modelId = CLAUDE) {
  const credentials = {
    accessKeyId: "AKIDCLIENT",
    secretAccessKey: "client",
    sessionToken: "client-session",
  };
  const client = bedrockClient(tape, { region: "eu-west-1", credentials });
  return client.send(new ConverseCommand({ modelId, messages: [say("Héllo")] }));
}

/** What the official SDK's signer makes of the request as it arrived. */
async function expectedSignature({ method, url, headers, body }) {
  const signer = new SignatureV4({
    credentials: {
      accessKeyId: OWN.AWS_ACCESS_KEY_ID,
      secretAccessKey: OWN.AWS_SECRET_ACCESS_KEY,
      sessionToken: OWN.AWS_SESSION_TOKEN,
    },
    region: "eu-west-1",
    service: "bedrock",
    sha256: bedrockClient({ url: "http://127.0.0.1" }).config.sha256,
    applyChecksum: false,
  });
  const names = /SignedHeaders=([^,]*)/.exec(headers.authorization)[1].split(";");
  const covered = Object.fromEntries(names.map((name) => [name, headers[name]]));
  const signingDate = new Date(headers["x-amz-date"].replace(/(....)(..)(..T..)(..)/, "$1-$2-$3:$4:"));
  const request = { protocol: "http:", hostname: "127.0.0.1", method, path: url, body, headers: covered };
  return (await signer.sign(request, { signingDate })).headers.authorization;
}

test.each([CLAUDE, ARN])("a request for %s is signed anew, for the client's region", async (model) => {
  const { tape, upstream, cassettes, replay } = await record(OWN);
  await converse(tape, model);
  const [sent] = upstream.requests;
  expect(sent.headers.authorization).toBe(await expectedSignature(sent));
  expect(JSON.stringify(sent.headers)).not.toMatch(/AKIDCLIENT|client-session/);
  expect((await converse(await replay({ strict: true }), model)).output).toEqual(answer.output);
  expect(JSON.stringify(readCassettes(cassettes))).not.toMatch(/made-up-recorder|AKID/);
});

test("the recorder's bearer token takes the place of a signature", async () => {
  const { tape, upstream } = await record({ ...OWN, AWS_BEARER_TOKEN_BEDROCK: "made-up-token" });
  await converse(tape);
  const { headers } = upstream.requests[0];
  expect([headers.authorization, headers["x-amz-security-token"]]).toEqual([
    "Bearer made-up-token",
    undefined,
  ]);
});

test("with no credential of the recorder's, only a client's real token goes live", async () => {
  const { tape, upstream } = await record({});
  const send = (key) =>
    post(
      `${tape.url}/bedrock/model/${CLAUDE}/converse`,
      { messages: [say("Hi")] },
      { headers: { authorization: `Bearer ${key}` } },
    );
  expect((await send("tokentape-placeholder")).status).toBe(401);
  expect((await send("the-apps-own")).status).toBe(200);
  expect(upstream.requests.map(({ headers }) => headers.authorization)).toEqual(["Bearer the-apps-own"]);
});

test.each([
  [{}, {}, "us-east-1"],
  [{}, { AWS_DEFAULT_REGION: "ap-south-1" }, "ap-south-1"],
  [{ authorization: signedFor("eu-west-1") }, { AWS_REGION: "ap-south-1" }, "eu-west-1"],
  [{ host: "bedrock-runtime.us-gov-west-1.amazonaws.com" }, { AWS_REGION: "ap-south-1" }, "us-gov-west-1"],
  [{ authorization: signedFor("example.test#") }, {}, "us-east-1"],
])("the host for %j under %j is in %s", (headers, env, region) => {
  expect(upstreamOf(bedrock, env, { target: "/", headers })).toBe(
    `https://bedrock-runtime.${region}.amazonaws.com`,
  );
});

test("a client's signature goes on only where it can be good", () => {
  const host = "bedrock-runtime.eu-west-1.amazonaws.com";
  const headers = { authorization: signedFor("eu-west-1") };
  // Nothing is sent: this only prepares the request.
  const prepare = (origin, calledHost) =>
    withCredentials(
      bedrock,
      { origin, method: "POST", path: "/", headers, body: Buffer.alloc(0) },
      {},
      calledHost,
    ).headers;
  expect(() => prepare(`https://${host}`, "localhost")).toThrow(/signed anew: set .*AWS_SECRET_ACCESS_KEY/);
  expect(prepare(`https://${host}`, host)).toEqual(headers);
  expect(prepare("http://127.0.0.1", "localhost")).toEqual(headers);
});

test("a provider that extends Bedrock takes neither its host nor its token", () => {
  const gateway = buildProfiles({ gateway: { extends: "bedrock" } }).get("gateway");
  expect(upstreamOf(gateway, {})).toBeUndefined();
  const outbound = {
    origin: "http://127.0.0.1",
    method: "POST",
    path: "/",
    headers: {},
    body: Buffer.alloc(0),
  };
  expect(() => withCredentials(gateway, outbound, { AWS_BEARER_TOKEN_BEDROCK: "token" })).toThrow(
    /GATEWAY_API_KEY/,
  );
});

describe("a profile's keys", () => {
  const keys = [{ variable: "OTHER_KEY" }, { variable: "OTHER_TOKEN", header: "authorization" }];
  const profile = { ...genericProfile("acme"), requireKey: true, keyInQuery: true, keys };

  test.each([
    [{ ACME_API_KEY: "a", OTHER_KEY: "b" }, "/", { "api-key": "x" }, "/", { "api-key": "a" }],
    [{ OTHER_KEY: "b" }, "/?key=x&alt=sse", {}, "/?key=b&alt=sse", {}],
    [{ OTHER_KEY: "b" }, "/?key=x", { "api-key": "x" }, "/", { "api-key": "b" }],
    [{ OTHER_TOKEN: "c" }, "/?alt=sse&key=x", { "api-key": "x" }, "/?alt=sse", { authorization: "Bearer c" }],
    [{}, "/?key=x", { "api-key": "tokentape-placeholder" }, "/?key=x", {}],
    [{}, "/?key=tokentape-placeholder", { "api-key": "x" }, "/", { "api-key": "x" }],
  ])("under %j, %s with %j goes out as %s with %j", (env, path, headers, sentPath, sentHeaders) => {
    const outbound = { origin: "http://127.0.0.1", method: "POST", path, headers, body: Buffer.alloc(0) };
    expect(withCredentials(profile, outbound, env)).toEqual({
      ...outbound,
      path: sentPath,
      headers: sentHeaders,
    });
  });
});
