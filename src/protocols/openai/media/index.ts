import type { Action } from "../../protocol.js";
import { IMAGE_EDIT, IMAGE_GENERATION, IMAGE_VARIATION } from "./images.js";
import { SPEECH } from "./speech.js";
import { TRANSCRIPTION, TRANSLATION } from "./transcription.js";

function below(folder: string, actions: Record<string, Action>): Action[] {
  return Object.entries(actions).map(([name, action]) => ({
    ...action,
    suffix: `/${name}`,
    usualPath: new RegExp(`/${folder}/${name}$`),
  }));
}

export const AUDIO = below("audio", {
  speech: SPEECH,
  transcriptions: TRANSCRIPTION,
  translations: TRANSLATION,
});
export const IMAGES: Action[] = [
  ...below("images", { generations: IMAGE_GENERATION, edits: IMAGE_EDIT, variations: IMAGE_VARIATION }),
  // OpenRouter's is at the folder's own path.
  IMAGE_GENERATION,
];
