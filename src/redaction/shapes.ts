import { type Finding, findingsOf, type Kind } from "./kinds.js";
import { hasDigitAndLetter, isRandom, isReference, isStandIn, isWords, looksSecret } from "./values.js";

/** A secret starts a word. In JSON held inside a string, so does one after an escape such as \n. */
const WORD_START = String.raw`(?:(?<![A-Za-z0-9])|(?<=\\[nrt]|%[0-9A-F]{2}))`;
/** The lookbehind follows the prefix, so that the engine can skip ahead to a prefix: that is many times faster. */
const shape = (prefix: string, rest: string, start = WORD_START): string =>
  `(?:${prefix})(?<=${start}(?:${prefix}))${rest}`;
/** These could occur by chance inside base64, so they must stand apart from it. */
const apartFromBase64 = (prefix: string, rest: string): string =>
  shape(prefix, String.raw`${rest}(?![\w+/])`, `(?<![+/])${WORD_START}`);
const anyOf = (...shapes: string[]): RegExp => new RegExp(shapes.join("|"), "g");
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
      shape("sk-", String.raw`(?:proj|ant|or|svcacct|admin|live|test)-[\w-]{16,4000}`),
      shape(
        "(?:sk|xai|pplx|csk|nvapi|tvly|GOCSPX)-",
        String.raw`(?=[\w-]{0,200}[A-Za-z0-9]{16})[\w-]{20,4000}`,
      ),
      shape("(?:gsk|hf|r8|fw|ek|gh[pousr]|[sr]k_live|[sr]k_test|whsec)_", "[A-Za-z0-9]{20,4000}"),
      shape("(?:tgp_v1|github_pat)_", String.raw`[\w-]{20,4000}`),
      apartFromBase64("bedrock-api-key-|ABSK", "[A-Za-z0-9+/]{60,8000}={0,2}"),
      apartFromBase64("AIza", String.raw`[\w-]{35}`),
      apartFromBase64("A[KS]IA", "[A-Z0-9]{16}"),
    ),
    fits: (value) => !isWords(value.replace(/^[a-z]+[_-]/, "")) && !/[_-]your[_-]|[_-]x{16,}$/i.test(value),
  },
  {
    kind: "token",
    pattern: anyOf(
      shape("eyJ", String.raw`[\w-]{10,2000}\.eyJ[\w-]{10,16000}\.[\w-]{10,2000}`),
      shape(String.raw`ya29\.`, String.raw`[\w.-]{20,4000}[\w-]`),
      apartFromBase64("1//0", String.raw`[\w-]{40,400}`),
    ),
  },
  {
    kind: "token",
    pattern: /Bearer ([\w.~+/=-]{15,8000}[\w=])/dg,
    fits: (value) => looksSecret(value) && (hasDigitAndLetter(value) || isRandom(value)),
  },
  { kind: "token", pattern: /Credential=[^\s,]{1,200},\s?SignedHeaders=[^\s,]{1,999},\s?Signature=(\w+)/dg },
  { kind: "token", pattern: /:\/\/([\w-]{16,400})@/dg, fits: isRandom },
  {
    kind: "password",
    pattern:
      /(?:--(?:password|token|api-key) |login [\w.@-]{1,99}(?:\s|\\+[nrt]){1,9}password |mysql\w{0,9} [^\n]{0,200}?(?<= )-p|sshpass -p ?|curl [^\n]{0,200}?(?:-u|--user) \\*["']?[\w.@-]{1,99}:)([^\s"'\\]{4,400})/dg,
    fits: (value) => looksSecret(value) && hasDigitAndLetter(value),
  },
  // A 401 can echo the ends of the key. Three stars that begin a word are Markdown.
  { kind: "API key", pattern: /key(?: provided)?: ((?:[\w-]{1,40}|\*)\*{3,300}[\w-]{0,40})/dgi },
  {
    kind: "private key",
    // One that is cut short has no last line.
    pattern:
      /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?=.{0,200}?[A-Za-z0-9+/]{24})(?:(?:(?!-----).){24,16000}-----END [A-Z ]{1,40}-----|(?:(?:\s|\\{1,4}[rn]){1,20}[A-Za-z0-9+/=]{16,8000}){1,300})/gs,
  },
  { kind: "account id", pattern: anyOf(shape("org-|proj_|wrkspc_", "[A-Za-z0-9]{24}(?![A-Za-z0-9])")) },
];

/** How providers name the account in an error. Elsewhere, ids like these are the app's own data. */
const IN_ERRORS: readonly Shape[] = [
  { kind: "account id", pattern: anyOf(shape("(?:org|proj|wrkspc|acct|user)[_-]", "[A-Za-z0-9]{20,200}")) },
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
