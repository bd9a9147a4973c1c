import type { IncomingHttpHeaders } from "node:http";
import { plural } from "../core/printable.js";
import type { Kind } from "./kinds.js";
import { isCertain, labelOf, SCHEME } from "./names.js";
import { findUrlPasswords } from "./shapes.js";
import { isRandom } from "./values.js";

export interface Secret {
  readonly value: string;
  readonly kind: Kind;
}

const CREDENTIAL_HEADER =
  /auth(?!enticate)|cookie|secret|password|credential|signature|(?:api|-)key$|(?<!page)-token$/;
const ACCOUNT_HEADER =
  /organi[sz]ation|(?:^|-)(?:org|project|workspace|account|tenant|user|team|customer|subscription)(?:-?id|-name|-email)?$/;

/** Whether a parameter of this name holds a credential, whatever its value. */
export function isSecretParameter(name: string): boolean {
  return isCertain(labelOf(name, true));
}

/** Whether a header must not be stored or shown. `name` is in lower case. */
export function isSecretHeader(name: string): boolean {
  return (CREDENTIAL_HEADER.test(name) || ACCOUNT_HEADER.test(name)) && name !== "idempotency-key";
}

/** The values of cookies that could open a session, unlike `theme=dark`. */
export function secretsInCookies(cookies: string): Secret[] {
  const values = cookies.split(";").map((cookie) => cookie.slice(cookie.indexOf("=") + 1).trim());
  return values.filter(isRandom).map((value) => ({ value, kind: "cookie" }));
}

function secretsInHeader(name: string, text: string): Secret[] {
  if (name.endsWith("cookie")) return secretsInCookies(text);
  if (!CREDENTIAL_HEADER.test(name))
    return [{ value: text, kind: isRandom(text) ? "account id" : "account name" }];
  const signed = /^AWS4-\S+ Credential=([^/]+).*Signature=(\w+)/.exec(text);
  if (signed) return signed.slice(1).map((value) => ({ value, kind: "API key" }));

  const value = text.replace(SCHEME, "");
  const label = labelOf(name);
  // Azure's `x-ratelimit-key` holds the name of the model.
  if (!isCertain(label) && !isRandom(value)) return [];
  const login = /^basic /i.test(text) ? Buffer.from(value, "base64").toString() : "";
  const password: Secret = { value: login.slice(login.indexOf(":") + 1), kind: "password" };
  return [{ value, kind: name.endsWith("token") ? "token" : "API key" }, ...(login ? [password] : [])];
}

/** The values that must not be kept, wherever they turn up again. */
export function secretsInHeaders(headers: IncomingHttpHeaders): Secret[] {
  return Object.entries(headers).flatMap(([name, values = []]) =>
    isSecretHeader(name) ? [values].flat().flatMap((text) => secretsInHeader(name, text)) : [],
  );
}

export function secretsInEnvironment(environment: NodeJS.ProcessEnv): Secret[] {
  return Object.entries(environment).flatMap(([name, text = ""]): Secret[] => {
    const value = text.trim();
    // As in AWS_BEARER_TOKEN_BEDROCK and OPENAI_API_KEY_2.
    const label = labelOf(name.toUpperCase().replace(/(?<=BEARER_TOKEN)_\w+$|_\d+$/, ""));
    if (label) return isCertain(label) || label.fits(value) ? [{ value, kind: label.kind }] : [];
    return findUrlPasswords(value).map(({ start, end, kind }) => ({ value: value.slice(start, end), kind }));
  });
}

/** "2 API keys, 1 password". */
export function summaryOf(secrets: readonly Secret[]): string {
  const counts = new Map<Kind, number>();
  for (const kind of new Map(secrets.map(({ value, kind }) => [value, kind])).values())
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
  return Array.from(counts, ([kind, count]) => plural(count, kind)).join(", ");
}
