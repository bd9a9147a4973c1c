import { cohere } from "../clients/cohere.js";

export default [{ provider: "cohere", model: "command-a-03-2025", client: cohere, reasoning: "on-request" }];
