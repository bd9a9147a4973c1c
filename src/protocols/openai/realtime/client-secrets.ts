import * as z from "zod";
import { jsonReply } from "../../../core/reply.js";
import { Refusal } from "../../../support/errors.js";
import type { JsonObject } from "../../../support/json.js";
import { RecentMap } from "../../../support/recent-map.js";
import { asNumber, asObject } from "../../common/lenient.js";
import { shapeCheck } from "../../common/validation.js";
import type { Handler } from "../../protocol.js";
import type { Storage } from "../../state.js";
import { checkSettings, newSession, withChanges } from "./settings.js";

const USUAL_SECONDS = 600;
const SECRETS_KEPT = 10_000;

class ClientSecrets {
  readonly known = new RecentMap<string, { settings: JsonObject; expiresAt: number }>(SECRETS_KEPT);
}

const checkExpiry = shapeCheck(() =>
  z.object({ expires_after: z.object({ seconds: z.int().min(10).max(7200).nullish() }).nullish() }),
);

export const createClientSecret: Handler = ({ body, provider, storage, newId }) => {
  checkExpiry(body);
  const settings = body.session == null ? {} : checkSettings(body, "session", provider);
  const seconds = asNumber(asObject(body.expires_after).seconds) ?? USUAL_SECONDS;
  return () => {
    const value = `ek_${Buffer.from(newId().slice(0, 16)).toString("hex")}`;
    storage
      .resource(ClientSecrets)
      .known.set(value, { settings, expiresAt: storage.clock.now() + seconds * 1000 });
    const session = withChanges(
      newSession(settings.type, `sess_${newId().slice(0, 21)}`, "gpt-realtime"),
      settings,
    );
    // By the wall clock, since a client compares it with its own.
    return jsonReply({ value, expires_at: Math.floor(Date.now() / 1000) + seconds, session });
  };
};

/** The settings that a key was made with, if it is a client secret. Throws a `Refusal` if it has expired. */
export function settingsOfKey(key: string | undefined, { resource, clock }: Storage): JsonObject {
  const secret = resource(ClientSecrets).known.get(key ?? "");
  if (secret && clock.now() > secret.expiresAt)
    throw new Refusal(401, "Ephemeral token expired", { code: "ephemeral_token_expired" });
  return secret?.settings ?? {};
}
