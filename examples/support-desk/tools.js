const tool = (name, description, properties) => ({
  type: "function",
  function: {
    name,
    description,
    parameters: { type: "object", properties, required: Object.keys(properties) },
  },
});

export const TOOLS = [
  tool("get_order", "Look an order up by its number.", { number: { type: "integer" } }),
  tool("search_policy", "Find the shop's policy on a topic.", { topic: { type: "string" } }),
  tool("consult", "Ask billing and shipping about a complaint.", { complaint: { type: "string" } }),
];
