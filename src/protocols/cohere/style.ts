import { Refusal } from "../../support/errors.js";
import { uuidFrom } from "../common/extra-fields.js";
import type { ShapeProblem } from "../common/shape-wording.js";
import type { Style } from "../protocol.js";

export function shapeRefusal({ field, issue }: ShapeProblem): Refusal {
  return new Refusal(400, `invalid request: ${field}: ${issue.message}`);
}

function endpointsOf(model: string): string[] {
  return [/embed|rerank/.exec(model)?.[0] ?? "chat"];
}

export const cohereStyle: Style = {
  keyHeader: "authorization",
  overloadedStatus: 503,
  requestIdHeaders: (id) => ({ "x-debug-trace-id": uuidFrom(id).replaceAll("-", "") }),
  error: (_status, message, _details, id) => ({ body: { id: uuidFrom(id), message } }),
  rateLimitHeaders: () => ({}),
  describeModel: (name) => ({
    name,
    endpoints: endpointsOf(name),
    finetuned: false,
    context_length: 128_000,
    default_endpoints: [],
  }),
  listModels: (models) => ({ models }),
};
