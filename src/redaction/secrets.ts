import type { IncomingHttpHeaders } from "node:http";

/** Stands for a secret with no white space in it, and matches any such run on replay. */
export const MARK = "[REDACTED]";
/** Stands for several words, and matches any text. */
export const TEXT_MARK = "[REDACTED TEXT]";

// A secret starts a word. In JSON held inside a string, so does one after an escape such as \n.
const WORD_START = String.raw`(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))`;
// These shapes could occur by chance inside base64, so they must stand apart from it.
const apartFromBase64 = (shape: string): string => String.raw`(?<![+/])${shape}(?![\w+/])`;

const KEY_SHAPES = [
  String.raw`sk-(?:proj|ant|or|svcacct|admin|live|test)-[\w-]{16,}`,
  String.raw`(?:sk|xai|pplx|csk|nvapi)-(?=[\w-]{0,200}[A-Za-z0-9]{16})[\w-]{20,}`,
  "(?:gsk|hf|r8|fw|gh[pousr]|sk_live|sk_test)_[A-Za-z0-9]{20,}",
  String.raw`(?:tgp_v1|github_pat)_[\w-]{20,}`,
  apartFromBase64(String.raw`AIza[\w-]{35}`),
  apartFromBase64("A[KS]IA[A-Z0-9]{16}"),
  String.raw`eyJ[\w-]{10,2000}\.eyJ[\w-]{10,}\.[\w-]{10,}`,
];

const ACCOUNT_SHAPES = [
  "org-[A-Za-z0-9]{20,}",
  "(?:org|proj|wrkspc|acct)_[A-Za-z0-9]{20,}",
  "user[_-][A-Za-z0-9]{24,}",
];

/** What gives a secret away by its look, or by the words before it. Group 1, if it matched, is the secret. */
export const BUILT_IN_PATTERNS: readonly RegExp[] = [
  new RegExp(`${WORD_START}(?:${[...KEY_SHAPES, ...ACCOUNT_SHAPES].join("|")})`, "g"),
  /Bearer (?=[\w.~+/=-]{0,200}\d)([\w.~+/=-]{19,}[\w=])/dg,
  /\b(?:org|organi[sz]ation|workspace)(?:[ _]id)?[:= ]{1,3}([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})/dgi,
  // A 401 can echo the ends of the key. Three stars that begin a word are Markdown.
  /key(?: provided)?: ((?:[\w-]{1,40}|\*)\*{3,300}[\w-]{0,40})/dgi,
];

const CREDENTIAL_FIELD =
  /^(?:(?:x[_-])?api[_-]?key|authorization(?:_token)?|(?:access|refresh|auth)_?token|client_?secret|cookie)$/i;
const ACCOUNT_FIELD = /^(?:organi[sz]ation|org|account|workspace)_?id$/i;
const SIGNED_FIELD = /^(?:signature|thought_?signature|encrypted_(?:content|index))$/i;
const SECRET_PARAMETER =
  /^(?:key|token|sig|signature|secret|password|(?:subscription|access)[_-]?key|x-(?:amz|goog)-(?:signature|credential|security-token))$/i;
const SECRET_HEADER =
  /auth(?!enticate)|cookie|secret|password|credential|signature|(?:api|-)key$|(?<!page)-token$|organi[sz]ation|(?:^|-)(?:org|project|workspace|account|tenant|user|team|customer|subscription)(?:-?id|-name|-email)?$/;

export function isSecretField(name: string, value: string): boolean {
  // One with no name=value in it is a biscuit.
  if (/^cookie$/i.test(name)) return value.includes("=");
  return CREDENTIAL_FIELD.test(name) || ACCOUNT_FIELD.test(name);
}

/** The provider checks these when they come back, and they hold no credential. */
export function isSignedField(name: string, value: string): boolean {
  return (
    SIGNED_FIELD.test(name) || (name === "data" && value.length > 200 && /^[A-Za-z0-9+/=]+$/.test(value))
  );
}

export function isSecretParameter(name: string): boolean {
  return SECRET_PARAMETER.test(name) || CREDENTIAL_FIELD.test(name);
}

/** `name` is in lower case. */
export function isSecretHeader(name: string): boolean {
  return SECRET_HEADER.test(name) && name !== "idempotency-key";
}

const PLACEHOLDER_WORD =
  /^(?:sk|api|key|token|test(?:ing)?|fake|dummy|mock|placeholder|example|no|not|none|needed|required|used|any|my|your|here|tokentape|private|research|redacted|\d{0,4})$/i;

/** A stand-in such as `test` is an ordinary word, and redacting it would damage answers. */
export function looksSecret(value: string): boolean {
  if (value.length < 8 || /^[A-Z]?[a-z]{1,12}$/.test(value)) return false;
  return !value.split(/[\W_]/).every((word) => PLACEHOLDER_WORD.test(word));
}

/** The values that must not be kept, wherever they turn up again. */
export function secretsInHeaders(headers: IncomingHttpHeaders): string[] {
  return Object.entries(headers).flatMap(([name, values = []]) => {
    if (!isSecretHeader(name)) return [];
    return [values].flat().flatMap((value) => {
      if (!name.endsWith("cookie")) return [value.replace(/^(?:bearer|basic|token|key)\s+/i, "")];
      const cookies = value.split(";", name === "set-cookie" ? 1 : undefined);
      return cookies.map((cookie) => cookie.slice(cookie.indexOf("=") + 1).trim());
    });
  });
}

export function secretsInEnvironment(environment: NodeJS.ProcessEnv): string[] {
  return Object.entries(environment).flatMap(([name, value]) =>
    value && /_API_KEY$|_AUTH_TOKEN$|^TOKENTAPE_TOKEN$/.test(name) ? [value.trim()] : [],
  );
}

export type Secret = string;
