import type { CodecContext } from "../codec.js";
import { asObject } from "../common/lenient.js";

/** The padding that OpenAI adds to a delta unless told not to. */
export function obfuscation({ dialect, request }: CodecContext): string | undefined {
  const isPadded = dialect.obfuscation && asObject(request.stream_options).include_obfuscation !== false;
  return isPadded ? "x7Qp" : undefined;
}

/** The same, as JSON that starts with a comma. Or "". */
export function obfuscationField(context: CodecContext): string {
  const padding = obfuscation(context);
  return padding ? `,"obfuscation":"${padding}"` : "";
}
