import * as z from "zod";
import { loadConfigFile } from "../server/config-file.js";
import { validate } from "../support/validate.js";
import type { TapeOptions } from "./tape.js";

/** What the environment says about recording. Tests that have no cassettes have nothing to record. */
export async function recordingOptions(options: TapeOptions): Promise<TapeOptions> {
  const { TOKENTAPE_RECORD = "", TOKENTAPE_UPSTREAM, TOKENTAPE_OVERWRITE } = options.env ?? process.env;
  const record = TOKENTAPE_RECORD.split(/[,\s]+/).filter(Boolean);
  if (record.length === 0 && !options.record?.length) return {};
  if (!(options.cassettes ?? (await loadConfigFile(options.config)).cassettes)) return {};
  return {
    ...(record.length > 0 && { record }),
    ...(TOKENTAPE_UPSTREAM && { upstream: TOKENTAPE_UPSTREAM }),
    ...(TOKENTAPE_OVERWRITE && {
      overwrite: validate(z.stringbool(), TOKENTAPE_OVERWRITE, "TOKENTAPE_OVERWRITE"),
    }),
  };
}
