import { STANDARD_DIALECT } from "../protocols/dialect.js";
import { regionOf, standInSetup } from "./aws.js";
import { reasoners } from "./compatible/host.js";
import { genericProfile } from "./generic.js";
import { PLACEHOLDER_KEY, type Profile, type RequestHead } from "./profile.js";

const BEARER_TOKEN = "AWS_BEARER_TOKEN_BEDROCK";

const MANTLE = "bedrock-mantle";
const MANTLE_PATH = /^\/(?:v1|openai|anthropic)\//;

const UNITS =
  "topicPolicy contentPolicy wordPolicy sensitiveInformationPolicy sensitiveInformationPolicyFree contextualGroundingPolicy";
/** Nothing is judged, so a guardrail never intervenes. */
const PASSED = {
  action: "NONE",
  outputs: [],
  assessments: [],
  usage: Object.fromEntries(UNITS.split(" ").map((name) => [`${name}Units`, 0])),
};

function upstreamFor({ target, headers }: RequestHead, environment: NodeJS.ProcessEnv): string {
  const region = regionOf(headers, environment);
  const runtime = /^bedrock-runtime(?:-fips)?(?=\.)/.exec(headers.host ?? "")?.[0];
  if (!runtime && MANTLE_PATH.test(target)) return `https://${MANTLE}.${region}.api.aws`;
  return `https://${runtime ?? "bedrock-runtime"}.${region}.amazonaws.com`;
}

export const bedrock: Profile = {
  ...genericProfile("bedrock"),
  upstreamFor,
  hosts: [
    "bedrock-runtime.*.amazonaws.com",
    "bedrock-runtime-fips.*.amazonaws.com",
    "bedrock-mantle.*.api.aws",
  ],
  keys: [{ variable: BEARER_TOKEN, header: "authorization" }],
  signingName: (origin) => (origin.startsWith(`https://${MANTLE}.`) ? MANTLE : "bedrock"),
  routes: {
    // An ARN's slashes may come unescaped.
    "/model/{+model}": "bedrock",
    "/guardrail/{id}/version/{version}/apply": "fixed",
    "/v1": "bedrock_mantle",
    "/openai/v1": "bedrock_mantle",
    "/anthropic/v1/messages": "messages",
    "/anthropic/v1/messages/count_tokens": "count_tokens",
  },
  byModel: [reasoners("*openai.gpt-oss*")],
  models: [
    "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
    "us.anthropic.claude-haiku-4-5-20251001-v1:0",
    "us.amazon.nova-2-lite-v1:0",
    "amazon.titan-embed-text-v2:0",
  ],
  requireKey: true,
  providerChecks: true,
  promptCaching: true,
  style: "bedrock",
  dialect: { ...STANDARD_DIALECT, messagesPing: false, fixedBodies: { "/guardrail/": PASSED } },
  streamErrorMessage: "The system encountered an unexpected error during processing. Try your request again.",
  clientVariables: (baseURL, key, outer) => ({
    AWS_ENDPOINT_URL_BEDROCK_RUNTIME: baseURL,
    ANTHROPIC_BEDROCK_BASE_URL: baseURL,
    ANTHROPIC_BEDROCK_MANTLE_BASE_URL: `${baseURL}/anthropic`,
    AWS_BEDROCK_BASE_URL: `${baseURL}/openai/v1`,
    // Only the recorder's own token is set, never a placeholder: boto3 refuses to send one over plain HTTP.
    ...(key && key !== PLACEHOLDER_KEY && { [BEARER_TOKEN]: key }),
    ...standInSetup(outer),
  }),
};
