import { anthropic } from "./anthropic.js";
import { avey } from "./avey.js";
import { leiolai } from "./leiolai.js";
import { openai } from "./openai.js";
import type { Profile } from "./profile.js";

export const BUILT_IN: readonly Profile[] = [leiolai, avey, openai, anthropic];
