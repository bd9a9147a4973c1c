import type { IncomingHttpHeaders } from "node:http";
import { SIGNED_AUTHORIZATION } from "../providers/key-shapes.js";
import { plural } from "../support/printable.js";
import type { Kind, Secret } from "./kinds.js";
import { labelOf, SCHEME } from "./names.js";
import { findUrlPasswords } from "./shapes.js";
import { isRandom } from "./values.js";

export type { Secret };

export const certainSecret = (value: string, kind: Kind = "API key"): Secret => ({
  value,
  kind,
  origin: "certain",
});

const CREDENTIAL_HEADER =
  /auth(?!enticate)|cookie|secret|password|credential|signature|(?:api|-)key$|(?<!page)-token$/;
const ACCOUNT_HEADER =
  /organi[sz]ation|(?:^|-)(?:org|project|workspace|account|tenant|user|team|customer|subscription)(?:-?id|-name|-email)?$/;

/** Whether a parameter of this name holds a credential, whatever its value. */
export function isSecretParameter(name: string): boolean {
  const label = labelOf(name, true);
  return label?.isCertain === true && label.kind !== "password";
}

/** Whether a header must not be stored or shown. `name` is in lower case. */
export function isSecretHeader(name: string): boolean {
  return (CREDENTIAL_HEADER.test(name) || ACCOUNT_HEADER.test(name)) && name !== "idempotency-key";
}

/** The values of cookies that could open a session, unlike `theme=dark`. */
export function secretsInCookies(cookies: string): Secret[] {
  const values = cookies.split(";").map((cookie) => cookie.slice(cookie.indexOf("=") + 1).trim());
  return values.filter(isRandom).map((value) => certainSecret(value, "cookie"));
}

function secretsInHeader(name: string, text: string): Secret[] {
  if (name.endsWith("cookie")) return secretsInCookies(text);
  if (!CREDENTIAL_HEADER.test(name))
    return [certainSecret(text, isRandom(text) ? "account id" : "account name")];
  const signed = SIGNED_AUTHORIZATION.exec(text);
  if (signed) return signed.slice(1).map((value) => certainSecret(value));

  const value = text.replace(SCHEME, "");
  // Not every key opens anything: `x-ratelimit-key` holds the name of a model.
  if (!labelOf(name)?.isCertain && !isRandom(value)) return [];
  const login = /^basic /i.test(text) ? Buffer.from(value, "base64").toString() : "";
  const password = certainSecret(login.slice(login.indexOf(":") + 1), "password");
  return [certainSecret(value, name.endsWith("token") ? "token" : "API key"), ...(login ? [password] : [])];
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
    const label = labelOf(name.toUpperCase());
    if (label?.holds(value)) return [certainSecret(value, label.kind)];
    return findUrlPasswords(value).map((found) => certainSecret(found.value, found.kind));
  });
}

/** "2 API keys, 1 password". */
export function summaryOf(secrets: readonly Secret[]): string {
  const counts = new Map<Kind, number>();
  for (const kind of new Map(secrets.map(({ value, kind }) => [value, kind])).values())
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
  return Array.from(counts, ([kind, count]) => plural(count, kind)).join(", ");
}
