import type { Kind } from "./kinds.js";
import { hasDigitAndLetter, isExample, isRandom, looksSecret } from "./values.js";

/** What a name says of its value. */
export interface Label {
  readonly kind: Kind;
  /** Whether the name leaves no doubt, as `api_key` does and `key` does not. */
  readonly isCertain: boolean;
  /** Whether a value under this name may be a secret. This is broad, and is for what a client wrote. */
  mayHold(value: string): boolean;
  /** Whether it is likely to be one. */
  holds(value: string): boolean;
}

/** Every name with a label has one of these in it. */
export const NAME_PART = "pass|pwd?|psk|pin|secret|token|key|auth|cookie|credential|sig|jwt|assertion";
const HAS_PART = new RegExp(NAME_PART, "i");
/** What comes before the credential in an `authorization` header. */
export const SCHEME = /^(?:bearer|basic|token|key|api-?key)\s+/i;
/** A form's label or its complaint, and no passphrase. */
const PROSE = /\b(?:pass\w*|is|must|be|the|a|an|of|to|too|not|should|please|your)\b/i;

const isOneValue = (value: string): boolean => value.length >= 4 && !/\s/.test(value) && !isExample(value);
const isOneSecret = (value: string): boolean => isOneValue(value) && looksSecret(value);
/** An address on a blockchain is public, and a coin is called a token. */
const isMachineMade = (value: string): boolean =>
  isOneValue(value) && isRandom(value) && !/^0x[\da-f]{40}$/i.test(value);
const isPassword = (value: string): boolean =>
  value.length >= 4 && !isExample(value) && !(/\s/.test(value) && PROSE.test(value));

const certain = (kind: Kind): Label => ({ kind, isCertain: true, mayHold: isOneValue, holds: isOneSecret });
const perhaps = (kind: Kind, mayHold: Label["mayHold"]): Label => ({
  kind,
  isCertain: false,
  mayHold,
  holds: isMachineMade,
});
const isCookie = (value: string): boolean =>
  /^[^\s=]+=/.test(value) && /=[^\s;]{6}/.test(value) && !isExample(value);

const PASSWORD: Label = { kind: "password", isCertain: true, mayHold: isPassword, holds: isPassword };
const KEY = certain("API key");
const TOKEN = certain("token");
const PERHAPS_KEY = perhaps("API key", isMachineMade);

type Labels = readonly (readonly [RegExp, Label | undefined])[];

/** These say where a listing goes on, or name a thing. */
const NO_SECRET: Labels = [
  [
    /(?:page|next|prev|continuation|pagination|cursor|sync|resume|idempotency|request|progress|[be]os|pad)_?token$/,
    undefined,
  ],
  [/(?:public|publishable|idempotency|cache|partition|primary|foreign|sort|object|s3)_?key$/, undefined],
];

/** A name is compared in lower case, with `_` between its words. The first row that fits decides. */
const ANYWHERE: Labels = [
  ...NO_SECRET,
  [/pass_?(?:w(?:or)?d|phrase|code)s?$|(?:^|_)(?:pwd?|psk)$|(?:bind|root)pw$/, PASSWORD],
  [
    /(?:^|_|db|sql|smtp|mail|redis|admin|user|ftp|auth|require)(?:pass|pwd)$/,
    { ...PASSWORD, holds: isOneSecret },
  ],
  [/(?:^|_)pin$/, { ...perhaps("password", (value) => /^\d{4,12}$/.test(value)) }],
  [
    /(?:api|secret|access|private|account|subscription|signing|encryption|master|license)_?keys?$|access_?key_?id$/,
    KEY,
  ],
  [/(?:client|api|app|consumer|webhook|jwt|signing|session)_?secret$/, KEY],
  [/(?:access|refresh|auth|authorization|(?:^|_)id|session|security|bearer|api|bot|private)_?token$/, TOKEN],
  [/authorization$|^x_(?:amz|goog)_credential$/, TOKEN],
  [/^(?:client_)?assertion$/, { ...TOKEN, mayHold: isMachineMade, holds: isMachineMade }],
  [/^x_(?:amz|goog)_signature$/, certain("URL signature")],
  [/^(?:set_)?cookie$/, { kind: "cookie", isCertain: true, mayHold: isCookie, holds: isCookie }],
  [
    /secrets?$/,
    { ...perhaps("API key", isOneSecret), holds: (value) => isOneSecret(value) && hasDigitAndLetter(value) },
  ],
  [
    /(?:token|auth|credentials?|jwt)$/,
    perhaps("token", (value) => isOneSecret(value) && hasDigitAndLetter(value)),
  ],
];

/** In capitals, a name is an environment variable's, and less is needed to believe it. */
const AS_VARIABLE: Labels = [
  [/^(?:old)?pwd$/, undefined],
  ...NO_SECRET,
  [/_(?:pass|pwd)$/, PASSWORD],
  [/secret$/, KEY],
  [/token$/, TOKEN],
  ...ANYWHERE,
  [/key$/, perhaps("API key", isOneSecret)],
];
const AS_PARAMETER: Labels = [
  ...ANYWHERE,
  [/^sig(?:nature)?$/, certain("URL signature")],
  [/^key$/, PERHAPS_KEY],
];
const AS_FIELD: Labels = [...ANYWHERE, [/(?:^|_)key$/, { ...PERHAPS_KEY, holds: () => false }]];

/** After a secret's name, these words make it the name of something else: `TOKEN_URL`, `password_length`. */
const ABOUT_IT =
  /^(?:ur[li]|endpoint|host|file|path|dir|sock|name|ids?|arn|type|kind|mode|method|header|prefix|field|label|hint|prompt|message|error|policy|pattern|regex|format|min|max|len|length|size|count|limit|usage|budget|ttl|timeout|expir\w+|at|in|date|time|version|region|zone|location|issuer|audience|user|username|account|scopes?|algorithm|provider|model|env|var|enabled|required)$/;

export const isVariableName = (name: string): boolean => /^[A-Z_][A-Z\d_]*$/.test(name);

/** The label of a field, a variable, a header or a URL's parameter, if its name says that it may hold a secret. */
export function labelOf(name: string, isParameter = false): Label | undefined {
  if (name.length > 100 || !HAS_PART.test(name)) return undefined;
  const isVariable = isVariableName(name);
  const labels = isParameter ? AS_PARAMETER : isVariable ? AS_VARIABLE : AS_FIELD;
  const words =
    name
      .replace(/([a-z])(?=[A-Z\d])|([A-Z])(?=\d)/g, "$& ")
      .toLowerCase()
      .match(/[a-z\d]+/g) ?? [];
  // A few more words may say which one it is: DB_PASSWORD_PROD, apiKey2.
  for (let count = words.length; count > 0 && count >= words.length - 3; count--) {
    const start = words.slice(0, count).join("_").replace("s_3", "s3");
    const row = labels.find(([pattern]) => pattern.test(start));
    const label = row?.[1];
    if (label && count < words.length) {
      if (!label.isCertain && !isVariable) return undefined;
      return isVariable && label.isCertain
        ? { ...label, isCertain: false, holds: (value) => isOneSecret(value) && !/^\d+$/.test(value) }
        : perhaps(label.kind, isOneSecret);
    }
    if (row || ABOUT_IT.test(words[count - 1] as string)) return label;
  }
  return undefined;
}
