import { conversationOf } from "../cassettes/overview.js";
import type { StoredPart, StoredRequest } from "../core/request.js";
import { type Routing, resolveOperation } from "../protocols/operation.js";
import { Redactor } from "../redaction/redactor.js";
import { stringifyExact } from "../support/json-text.js";
import { plural } from "../support/printable.js";
import { withWholeAnswers } from "./conversation/whole-answers.js";
import { curlFor, type Sender } from "./curl.js";
import { mediaIn } from "./media-view.js";
import type { RequestView } from "./views.js";

export function contentText({ text = "", base64 }: Pick<StoredPart, "text" | "base64">): string {
  return base64 ? `(${plural(Buffer.byteLength(base64, "base64"), "byte")}, not UTF-8)` : text;
}

/** The redactor takes values, and a secret can also be a field's name, so the whole passes it once more. */
export function bodyText(request: StoredRequest, redactor: Redactor): string {
  if (request.body !== undefined) return redactor.text(stringifyExact(request.body));
  const parts = request.parts?.map(
    (part) => `${part.name}${part.filename ? ` (${part.filename})` : ""}: ${contentText(part)}`,
  );
  return redactor.text(parts?.join("\n") ?? contentText(request));
}

/** For the worker thread. */
export function requestViewJob(
  stored: StoredRequest,
  routing: Routing,
  data: ReturnType<Redactor["toData"]>,
  sender: Sender,
): RequestView {
  const redactor = Redactor.fromData(data);
  const request = redactor.request(stored);
  const prompt = conversationOf(resolveOperation(request, routing));
  return {
    // A secret can span the parts that a turn joins.
    messages: redactor.value(withWholeAnswers(prompt?.messages ?? [])) as RequestView["messages"],
    media: mediaIn([request.body, request.parts]),
    tools: prompt?.tools.map(({ name }) => name) ?? [],
    headers: sender.headers,
    body: bodyText(request, redactor),
    ...curlFor(request, sender, redactor),
  };
}
