import { genericProfile } from "./generic.js";
import type { Profile } from "./profile.js";

export const gemini: Profile = {
  ...genericProfile("gemini"),
  upstream: "https://generativelanguage.googleapis.com",
};
