import { conversationOf } from "../../cassettes/overview.js";
import { stringifyExact } from "../../core/json-text.js";
import { plural } from "../../core/printable.js";
import type { HeaderMap } from "../../core/reply.js";
import type { StoredPart, StoredRequest } from "../../core/request.js";
import type { Redactor } from "../../redaction/redactor.js";
import { curlFor } from "./curl.js";
import type { RequestView } from "./views.js";

export function contentText({ text = "", base64 }: Pick<StoredPart, "text" | "base64">): string {
  return base64 ? `(${plural(Buffer.byteLength(base64, "base64"), "byte")}, not UTF-8)` : text;
}

function bodyText(request: StoredRequest): string {
  if (request.body !== undefined) return stringifyExact(request.body);
  const parts = request.parts?.map(
    (part) => `${part.name}${part.filename ? ` (${part.filename})` : ""}: ${contentText(part)}`,
  );
  return parts?.join("\n") ?? contentText(request);
}

/** `headers` are redacted already. `base` is the URL of the request's scope. */
export function requestView(
  stored: StoredRequest,
  headers: HeaderMap,
  redactor: Redactor,
  base: string,
): RequestView {
  const request = redactor.request(stored);
  const prompt = conversationOf(request);
  // The redactor takes values, and a secret can also be a field's name, or span the parts that a turn joins.
  return {
    turns: redactor.value(prompt?.turns ?? []) as RequestView["turns"],
    tools: prompt?.tools.map(({ name }) => name) ?? [],
    headers,
    body: redactor.text(bodyText(request)),
    curl: curlFor(request, headers, base, redactor),
  };
}
