import { type Finding, findingsOf, type Kind } from "./kinds.js";
import { hasDigitAndLetter, isRandom, isReference, isStandIn, isWords, looksSecret } from "./values.js";

// A secret starts a word. In JSON held inside a string, so does one after an escape such as \n.
const WORD_START = String.raw`(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))`;
// These shapes could occur by chance inside base64, so they must stand apart from it.
const apartFromBase64 = (shape: string): string => String.raw`(?<![+/])${shape}(?![\w+/])`;
const anyOf = (...shapes: string[]): RegExp => new RegExp(`${WORD_START}(?:${shapes.join("|")})`, "g");
const UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";

interface Shape {
  readonly kind: Kind;
  readonly pattern: RegExp;
  readonly fits?: (value: string) => boolean;
}

/** The keys of model providers, at any length, and what else the rule set lacks. */
const SHAPES: readonly Shape[] = [
  {
    kind: "API key",
    pattern: anyOf(
      String.raw`sk-(?:proj|ant|or|svcacct|admin|live|test)-[\w-]{16,4000}`,
      String.raw`(?:sk|xai|pplx|csk|nvapi|tvly|GOCSPX)-(?=[\w-]{0,200}[A-Za-z0-9]{16})[\w-]{20,4000}`,
      "(?:gsk|hf|r8|fw|ek|gh[pousr]|[sr]k_live|[sr]k_test|whsec)_[A-Za-z0-9]{20,4000}",
      String.raw`(?:tgp_v1|github_pat)_[\w-]{20,4000}`,
      "(?:bedrock-api-key-|(?<![+/])ABSK)[A-Za-z0-9+/]{60,8000}={0,2}",
      apartFromBase64(String.raw`AIza[\w-]{35}`),
      apartFromBase64("A[KS]IA[A-Z0-9]{16}"),
    ),
    fits: (value) => !isWords(value.replace(/^[a-z]+[_-]/, "")) && !/[_-]your[_-]|[_-]x{16,}$/i.test(value),
  },
  {
    kind: "token",
    pattern: anyOf(
      String.raw`eyJ[\w-]{10,2000}\.eyJ[\w-]{10,16000}\.[\w-]{10,2000}`,
      String.raw`ya29\.[\w.-]{20,4000}[\w-]`,
      String.raw`1//0[\w-]{40,400}`,
    ),
  },
  {
    kind: "token",
    pattern: /Bearer ([\w.~+/=-]{15,8000}[\w=])/dg,
    fits: (value) => looksSecret(value) && (hasDigitAndLetter(value) || isRandom(value)),
  },
  { kind: "token", pattern: /Credential=[^\s,]{1,200},\s?SignedHeaders=[^\s,]{1,999},\s?Signature=(\w+)/dg },
  // A 401 can echo the ends of the key. Three stars that begin a word are Markdown.
  { kind: "API key", pattern: /key(?: provided)?: ((?:[\w-]{1,40}|\*)\*{3,300}[\w-]{0,40})/dgi },
  {
    kind: "private key",
    // One that is cut short has no last line.
    pattern:
      /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?=.{0,200}?[A-Za-z0-9+/]{24})(?:(?:(?!-----).){24,16000}-----END [A-Z ]{1,40}-----|(?:(?:\s|\\{1,4}[rn]){1,20}[A-Za-z0-9+/=]{16,8000}){1,300})/gs,
  },
  { kind: "account id", pattern: anyOf("(?:org-|proj_|wrkspc_)[A-Za-z0-9]{24}(?![A-Za-z0-9])") },
];

/** How providers name the account in an error. Elsewhere, ids like these are the app's own data. */
const IN_ERRORS: readonly Shape[] = [
  { kind: "account id", pattern: anyOf("(?:org|proj|wrkspc|acct|user)[_-][A-Za-z0-9]{20,200}") },
  {
    kind: "account id",
    pattern: new RegExp(
      String.raw`\b(?:org|organi[sz]ation|workspace|team)(?:[ _]id)?[:= ]{1,3}(${UUID})`,
      "dgi",
    ),
  },
  { kind: "account id", pattern: /(?:arn:aws[\w-]{0,10}:(?:iam|sts)::|project_number:)(\d{6,14})/dg },
];

const URL_LOGIN = /:\/\/([^\s:/?#@"'\\]{0,200}):([^\s/?#"'\\]{1,400})@(?=[\w[])/dg;
const USUAL_USER = /^(?:(?:my|db|your)?_?(?:user_?(?:name)?|login)|root|admin|postgres|guest|default|)$/i;

/** `postgres://user:password@host` is how manuals write it. */
export function findUrlPasswords(text: string): Finding[] {
  if (!text.includes("://")) return [];
  return Array.from(text.matchAll(URL_LOGIN)).flatMap(({ 1: user = "", 2: password = "", indices }) => {
    const isExample = USUAL_USER.test(user) && (isStandIn(password) || password === user);
    const [start = 0, end = 0] = indices?.[2] ?? [];
    return isExample || isReference(password) ? [] : [{ start, end, kind: "password" as const }];
  });
}

/** Secrets that their look gives away. */
export function findShapes(text: string, isError: boolean): Finding[] {
  const shaped = (isError ? [...SHAPES, ...IN_ERRORS] : SHAPES).flatMap(({ kind, pattern, fits }) =>
    findingsOf(text, pattern, kind).filter(({ start, end }) => fits?.(text.slice(start, end)) ?? true),
  );
  return [...shaped, ...findUrlPasswords(text)];
}
