import { genericProfile } from "./generic.js";
import type { Profile } from "./profile.js";

export const vertex: Profile = { ...genericProfile("vertex"), upstream: "https://aiplatform.googleapis.com" };
