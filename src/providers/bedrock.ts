import { STANDARD_DIALECT } from "../protocols/dialect.js";
import { regionOf, standInSetup } from "./aws.js";
import { genericProfile } from "./generic.js";
import { PLACEHOLDER_KEY, type Profile } from "./profile.js";

const BEARER_TOKEN = "AWS_BEARER_TOKEN_BEDROCK";

export const bedrock: Profile = {
  ...genericProfile("bedrock"),
  upstreamFor: ({ headers }, environment) => {
    const service = headers.host?.startsWith("bedrock-runtime-fips.")
      ? "bedrock-runtime-fips"
      : "bedrock-runtime";
    return `https://${service}.${regionOf(headers, environment)}.amazonaws.com`;
  },
  hosts: ["bedrock-runtime.*.amazonaws.com", "bedrock-runtime-fips.*.amazonaws.com"],
  keys: [{ variable: BEARER_TOKEN, header: "authorization" }],
  signingName: "bedrock",
  // An ARN's slashes may come unescaped.
  routes: { "/model/{+model}": "bedrock" },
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
  dialect: { ...STANDARD_DIALECT, messagesPing: false },
  streamErrorMessage: "The system encountered an unexpected error during processing. Try your request again.",
  clientVariables: (baseURL, key, outer) => ({
    AWS_ENDPOINT_URL_BEDROCK_RUNTIME: baseURL,
    ANTHROPIC_BEDROCK_BASE_URL: baseURL,
    // Only the recorder's own token is set, never a placeholder: boto3 refuses to send one over plain HTTP.
    ...(key && key !== PLACEHOLDER_KEY && { [BEARER_TOKEN]: key }),
    ...standInSetup(outer),
  }),
};
