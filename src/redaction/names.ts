import { holdsStandIn } from "../core/placeholder.js";
import type { Kind } from "./kinds.js";
import { hasDigitAndLetter, isRandom, isStandIn, looksSecret } from "./values.js";

/** What a name says of its value. */
export interface Label {
  readonly kind: Kind;
  readonly fits: (value: string) => boolean;
}

/** Every name with a label ends so. */
export const NAME_ENDING =
  "pass(?:w(?:or)?d|phrase)?|pwd|secret|token|key(?:_base|_?id)?|auth(?:orization)?|cookie|credentials?|sig(?:nature)?";
const HAS_ENDING = new RegExp(`(?:${NAME_ENDING})$`, "i");
/** What comes before the credential in an `authorization` header. */
export const SCHEME = /^(?:bearer|basic|token|key|api-?key)\s+/i;
/** A form's label or its complaint, and no passphrase. */
const PROSE = /\b(?:pass\w*|is|must|be|the|a|an|of|to|too|not|should|please|your)\b/i;

const isOneSecret = (value: string): boolean => !/\s/.test(value) && looksSecret(value);
/** Under a name that data also has, a value must look made up by a machine, or say what it is. */
const isTelling = (value: string): boolean =>
  isOneSecret(value) && (isRandom(value) || (/secret|^sk-/i.test(value) && !/[./]/.test(value)));
const isPassword = (value: string): boolean =>
  (/^\d{4,}$/.test(value) && !holdsStandIn(value)) ||
  (value.length >= 4 && !isStandIn(value) && !(/\s/.test(value) && PROSE.test(value)));

const PASSWORD: Label = { kind: "password", fits: isPassword };
const KEY: Label = { kind: "API key", fits: isOneSecret };
const TOKEN: Label = { kind: "token", fits: isOneSecret };
const SIGNATURE: Label = { kind: "URL signature", fits: isOneSecret };
const PERHAPS_KEY: Label = { kind: "API key", fits: isTelling };
const PERHAPS_TOKEN: Label = { kind: "token", fits: isTelling };

type Labels = readonly (readonly [RegExp, Label | undefined])[];

/** Names are compared in lower case, without separators. The first row that fits decides. */
const ANYWHERE: Labels = [
  // These say where a listing goes on, or name a thing.
  [
    /(?:page|next|prev|continuation|pagination|cursor|sync|resume|idempotency|request|[be]os|pad)token$/,
    undefined,
  ],
  [/(?:public|publishable|idempotency|cache|partition|primary|foreign|sort|object|s3)key$/, undefined],
  [/pass(?:w(?:or)?d|phrase)$|^pwd$/, PASSWORD],
  [
    /(?:api|secret|access|private|account|subscription|signing|encryption|master)key(?:base)?$|accesskeyid$/,
    KEY,
  ],
  [/(?:client|api|app|consumer|webhook|jwt|signing|session)secret$/, KEY],
  [/(?:access|refresh|auth|authorization|id|session|security|bearer|api|bot|private)token$/, TOKEN],
  [/authorization$|^x(?:amz|goog)credential$/, TOKEN],
  [/^x(?:amz|goog)signature$/, SIGNATURE],
  // One with no name=value in it is a biscuit.
  [
    /^(?:set)?cookie$/,
    { kind: "cookie", fits: (value) => /^[^\s=]+=/.test(value) && /=[^\s;]{6}/.test(value) },
  ],
  [/secret$/, { kind: "API key", fits: (value) => isOneSecret(value) && hasDigitAndLetter(value) }],
  [/token$|auth$|credentials?$/, PERHAPS_TOKEN],
];

/** In capitals, a name is an environment variable's, and less is needed to believe it. */
const AS_VARIABLE: Labels = [
  [/^(?:old)?pwd$/, undefined],
  ...ANYWHERE.slice(0, 2),
  [/(?:db|sql|smtp|mail|redis|admin|user|ftp|auth)(?:pass|pwd)$/, PASSWORD],
  [/secret$/, KEY],
  [/token$/, TOKEN],
  ...ANYWHERE,
  [/key$/, PERHAPS_KEY],
];

const AS_PARAMETER: Labels = [...ANYWHERE, [/^sig(?:nature)?$/, SIGNATURE], [/^key$/, PERHAPS_KEY]];

export const plainName = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, "");
export const isVariableName = (name: string): boolean => /^[A-Z_][A-Z\d_]*$/.test(name);

/** The label of a field, a variable, a header or a URL's parameter, if its name says that it may hold a secret. */
export function labelOf(name: string, isParameter = false): Label | undefined {
  if (!HAS_ENDING.test(name)) return undefined;
  const labels = isParameter ? AS_PARAMETER : isVariableName(name) ? AS_VARIABLE : ANYWHERE;
  const plain = plainName(name);
  return labels.find(([pattern]) => pattern.test(plain))?.[1];
}

/** Whether the name leaves no doubt, as `api_key` does and `key` does not. */
export function isCertain(label: Label | undefined): boolean {
  return label !== undefined && label !== PERHAPS_KEY && label !== PERHAPS_TOKEN;
}
