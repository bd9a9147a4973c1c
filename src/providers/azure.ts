import { genericProfile } from "./generic.js";
import type { Profile } from "./profile.js";

export const azure: Profile = { ...genericProfile("azure"), upstream: undefined };
