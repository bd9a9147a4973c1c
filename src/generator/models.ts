import { Refusal } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import type { Profile } from "../providers/profile.js";
import { CREATED_BASE } from "./compose.js";

function describeModel({ style, name }: Profile, id: string): JsonObject {
  if (style === "openai") return { id, object: "model", created: CREATED_BASE, owned_by: name };
  const createdAt = new Date(CREATED_BASE * 1000).toISOString().replace(".000", "");
  return { type: "model", id, display_name: id, created_at: createdAt };
}

/** The list of models, or with `id` that one model. */
export function modelsBody(profile: Profile, id: string | undefined): string {
  const { models } = profile;
  if (id !== undefined) {
    if (profile.anyModel || models.includes(id)) return JSON.stringify(describeModel(profile, id));
    throw new Refusal(404, `The model '${id}' does not exist. ${profile.name} has: ${models.join(", ")}.`, {
      param: "model",
      code: "model_not_found",
    });
  }
  const data = models.map((model) => describeModel(profile, model));
  return JSON.stringify(
    profile.style === "openai"
      ? { object: "list", data }
      : { data, has_more: false, first_id: models[0] ?? null, last_id: models.at(-1) ?? null },
  );
}
