import { jsonReply } from "../../../core/reply.js";
import { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import { RecentMap } from "../../../support/recent-map.js";
import { asNumber, asString } from "../../common/lenient.js";
import type { Handler } from "../../protocol.js";
import type { Storage } from "../../state.js";
import { fieldsOf } from "../fields.js";

const TOKENS_KEPT = 10_000;

class AuthTokens {
  readonly known = new RecentMap<string, { request: JsonObject; uses: number }>(TOKENS_KEPT);
}

export const createAuthToken: Handler =
  ({ body, storage, newId }) =>
  () => {
    const name = `auth_tokens/${Buffer.from(newId()).toString("hex")}`;
    storage.resource(AuthTokens).known.set(name, { request: fieldsOf(body), uses: 0 });
    return jsonReply({ name });
  };

/** The setup with what its key locks, if that is an ephemeral token. Throws a `Refusal` if the token is spent. */
export function setupUnder(key: string | undefined, setup: JsonObject, { resource }: Storage): JsonObject {
  const token = resource(AuthTokens).known.get(key ?? "");
  if (!token) return setup;
  const { uses, fieldMask, bidiGenerateContentSetup: locked } = token.request;
  const isResumed = Boolean(fieldsOf(setup.sessionResumption).handle);
  if (!isResumed && ++token.uses > ((asNumber(uses) ?? 1) || Infinity))
    throw new Refusal(401, "Token has been used too many times");
  if (!locked) return setup;
  const fields = fieldsOf(locked);
  if (!asString(fieldMask))
    return { model: setup.model, sessionResumption: setup.sessionResumption, ...fields };
  const generationConfig = { ...fieldsOf(setup.generationConfig), ...fieldsOf(fields.generationConfig) };
  return { ...setup, ...fields, generationConfig };
}
