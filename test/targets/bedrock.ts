import { converse, invoke, nova, titan } from "../clients/bedrock.js";
import { CLAUDE } from "../support/bedrock.js";

export default [
  { model: CLAUDE, client: converse, reasoning: "on-request" },
  { model: CLAUDE, client: invoke, reasoning: "on-request" },
  { model: "amazon.nova-lite-v1:0", client: nova, reasoning: "on-request" },
  { model: "amazon.titan-text-express-v1", client: titan },
].map((target) => ({ ...target, provider: "bedrock" }));
