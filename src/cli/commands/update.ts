import { TapeError } from "../../support/errors.js";
import type { Flags } from "../flags.js";
import { serve } from "./serve.js";

export function update(
  { wording, ...flags }: Flags & { readonly wording?: boolean },
  command: string[] | undefined,
): Promise<void> {
  if (!command?.length)
    throw new TapeError("update needs the command that runs the tests: tokentape update -- npm test");
  // Our own server reads it, and so does any that the command starts. The usual port stays free for those.
  process.env.TOKENTAPE_UPDATE = wording ? "wording" : "1";
  return serve({ port: "0", speed: "max", ...flags, strict: true }, [], command);
}
