import { converse, invoke } from "../clients/bedrock.js";
import { CLAUDE } from "../support/bedrock.js";

export default [converse, invoke].map((client) => ({
  provider: "bedrock",
  model: CLAUDE,
  client,
  reasoning: "on-request",
}));
