import type { CodecContext } from "../codec.js";
import { asObject } from "../common/lenient.js";

/** The padding that OpenAI adds to a delta unless told not to, as JSON that starts with a comma. Or "". */
export function obfuscationField({ dialect, request }: CodecContext): string {
  const isPadded = dialect.obfuscation && asObject(request.stream_options).include_obfuscation !== false;
  return isPadded ? ',"obfuscation":"x7Qp"' : "";
}
