// How vendors write their keys and name an account. secretlint's rules know those of many other services.

/** A regular expression for how such a value begins, and one for the rest of it. */
export type Prefixed = readonly [prefix: string, rest: string];

const UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";

export const KEY_SHAPES: readonly Prefixed[] = [
  ["sk-", String.raw`(?:proj|ant|or|svcacct|admin|live|test)-[\w-]{16,4000}`],
  ["(?:sk|xai|pplx|csk|nvapi|tvly|GOCSPX)-", String.raw`(?=[\w-]{0,200}[A-Za-z0-9]{16})[\w-]{20,4000}`],
  ["(?:gsk|hf|r8|fw|ek|gh[pousr]|[sr]k_live|[sr]k_test|whsec)_", "[A-Za-z0-9]{20,4000}"],
  ["(?:tgp_v1|github_pat)_", String.raw`[\w-]{20,4000}`],
  [String.raw`ya29\.`, String.raw`[\w.-]{20,4000}[\w-]`],
];

/** These could occur by chance inside base64, so they count only where they stand apart from it. */
export const BASE64_KEY_SHAPES: readonly Prefixed[] = [
  ["bedrock-api-key-|ABSK", "[A-Za-z0-9+/]{60,8000}={0,2}"],
  ["AIza", String.raw`[\w-]{35}`],
  ["A[KS]IA", "[A-Z0-9]{16}"],
  ["1//0", String.raw`[\w-]{40,400}`],
];

/** In each of these, the first group is the secret. */
export const SIGNATURES: readonly RegExp[] = [
  /Credential=[^\s,]{1,200},\s?SignedHeaders=[^\s,]{1,999},\s?Signature=(\w+)/dg,
  /(?:[?&;]|\\u0026)(?:sig|Signature|X-(?:Amz|Goog)-(?:Signature|Security-Token))=([\w%+/=~-]{16,8000})/dg,
];

/** A 401 can echo the ends of the key. Three stars that begin a word are Markdown. */
export const ECHOED_KEY = /key(?: provided)?: ((?:[\w-]{1,40}|\*)\*{3,300}[\w-]{0,40})/dgi;

export const ACCOUNT_SHAPES: readonly Prefixed[] = [["org-|proj_|wrkspc_", "[A-Za-z0-9]{24}(?![A-Za-z0-9])"]];

/** How providers name the account in an error. Elsewhere, ids like these are the app's own data. */
export const ACCOUNTS_IN_ERRORS: readonly RegExp[] = [
  /(?<![A-Za-z0-9])((?:org|proj|wrkspc|acct|user)[_-][A-Za-z0-9]{20,200})/dg,
  new RegExp(String.raw`\b(?:org|organi[sz]ation|workspace|team)(?:[ _]id)?[:= ]{1,3}(${UUID})`, "dgi"),
  /(?:arn:aws[\w-]{0,10}:(?:iam|sts)::|project_number:)(\d{6,14})/dg,
];

export const ACCOUNT_FIELD = /^(?:user|organi[sz]ation|org|account|workspace|team)_?id$/i;

/** An `authorization` header that is signed. Each group is a secret. */
export const SIGNED_AUTHORIZATION = /^AWS4-\S+ Credential=([^/]+).*Signature=(\w+)/;
