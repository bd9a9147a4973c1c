import * as vendors from "../providers/key-shapes.js";
import { unspell } from "../support/escaping.js";
import { matchesIn } from "../support/matches.js";
import type { FoundSecret, Kind, Origin } from "./kinds.js";
import { hasDigitAndLetter, isExample, isRandom, isReference, isWords, looksSecret } from "./values.js";

/** A secret starts a word. In JSON held inside a string, so does one after an escape such as \n. */
const WORD_START = String.raw`(?:(?<![A-Za-z0-9])|(?<=\\[nrt]|%[0-9A-F]{2}))`;
/** The lookbehind follows the prefix, so that the engine can skip ahead to a prefix: that is many times faster. */
const anyOf = (shapes: readonly vendors.Prefixed[], before = "", after = ""): RegExp =>
  new RegExp(
    shapes
      .map(([prefix, rest]) => `(?:${prefix})(?<=${before}${WORD_START}(?:${prefix}))${rest}${after}`)
      .join("|"),
    "g",
  );

/** If the pattern has the flag `d`, its first group is the secret. */
type Shape = readonly [kind: Kind, pattern: RegExp, fits?: (value: string) => boolean];

const isKey = (value: string): boolean =>
  !isWords(value.replace(/^[a-z]+[_-]/, "")) && !/[_-]your[_-]|[_-]x{16,}$/i.test(value);
const JWT: vendors.Prefixed = ["eyJ", String.raw`[\w-]{10,2000}\.eyJ[\w-]{10,16000}\.[\w-]{10,2000}`];

const OF_VENDORS: readonly Shape[] = [
  ["API key", anyOf(vendors.KEY_SHAPES), isKey],
  ["API key", anyOf(vendors.BASE64_KEY_SHAPES, "(?<![+/])", String.raw`(?![\w+/])`), isKey],
  ["account id", anyOf(vendors.ACCOUNT_SHAPES)],
  ...vendors.SIGNATURES.map((pattern): Shape => ["URL signature", pattern, isRandom]),
];
const IN_ERRORS: readonly Shape[] = [
  ["API key", vendors.ECHOED_KEY],
  ...vendors.ACCOUNTS_IN_ERRORS.map((pattern): Shape => ["account id", pattern]),
];

/** A model can make these up as easily as a password, so they count only as a name does. */
const COMMON: readonly Shape[] = [
  ["token", anyOf([JWT])],
  ["API key", vendors.ECHOED_KEY],
  [
    "token",
    /Bearer ([\w.~+/=-]{15,8000}[\w=])/dg,
    (value) => looksSecret(value) && (hasDigitAndLetter(value) || isRandom(value)),
  ],
  ["token", /:\/\/([\w-]{16,400})@/dg, isRandom],
  [
    "password",
    /(?:mysql\w{0,9} [^\n]{0,200}?(?<= )-p|sshpass -p ?|(?:redis-cli [^\n]{0,200}?-a|docker login [^\n]{0,200}?-p|IDENTIFIED (?:WITH \w{1,40} )?BY|ConvertTo-SecureString(?: -String)?|htpasswd -\w{0,4}b\w{0,4} \S{1,200} \S{1,99}|ssh-keygen [^\n]{0,200}?-N|echo(?= \S{4,400} \| sudo -S)) |curl [^\n]{0,200}?(?:-u|--user) \\*["']?[\w.@-]{1,99}:|(?:auth ?= ?|(?:Basic|Digest)Auth|\.login)\(\\*["'][\w.@-]{1,99}\\*["'], ?(?=\\*["']))\\*["']?([^\s"'\\]{4,400})/dgi,
    (value) => !isExample(value) && !/^\d+$|^-|=/.test(value),
  ],
  [
    "password",
    // The word in other languages: German, Dutch, French, Spanish, Portuguese, Russian, Chinese, Japanese and Korean.
    /(?:passwort|kennwort|wachtwoord|mot de passe|contrase\u00f1a|senha|\u043f\u0430\u0440\u043e\u043b\u044c|\u5bc6[\u7801\u78bc]|\u30d1\u30b9\u30ef\u30fc\u30c9|\ube44\ubc00\ubc88\ud638)(?: ?[:=\uff1a\u662f\u306f]| (?:ist|is|est|es|\u00e9) ) ?\\*["']?([!#-&(-[\]-~]{5,200}[\w!])/dgi,
    (value) => /\d/.test(value) && looksSecret(value),
  ],
  [
    "private key",
    // One that is cut short has no last line.
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?=.{0,200}?[A-Za-z0-9+/]{24})(?:(?:(?!-----).){24,16000}-----END [A-Z ]{1,40}-----|(?:(?:\s|\\{1,4}[rn]){1,20}[A-Za-z0-9+/=]{16,8000}){1,300})/gs,
  ],
];

const URL_LOGIN = /:\/\/([^\s:/?#@"'\\]{0,200}):([^\s/?#"'\\]{1,400})@(?=[\w[])/dg;
const USUAL_USER = /^(?:(?:my|db|your)?_?(?:user_?(?:name)?|login)|root|admin|postgres|guest|default|)$/i;
const WHOLE_JWT = new RegExp(`^${JWT.join("")}$`);

export const isJwt = (value: string): boolean => WHOLE_JWT.test(value);

/** `postgres://user:password@host` is how manuals write it. */
export function findUrlPasswords(text: string): FoundSecret[] {
  if (!text.includes("://")) return [];
  return matchesIn(text, URL_LOGIN).flatMap(({ 1: user = "", 2: password = "", indices }): FoundSecret[] => {
    if (isReference(password) || (USUAL_USER.test(user) && (isExample(password) || password === user)))
      return [];
    const [start = 0, end = 0] = indices?.[2] ?? [];
    const spelling = password.includes("%") ? "url" : undefined;
    return [
      {
        start,
        end,
        value: unspell(password, { spelling }) as string,
        spelling,
        kind: "password",
        origin: "client",
      },
    ];
  });
}

function find(text: string, shapes: readonly Shape[], origin: Origin): FoundSecret[] {
  return shapes.flatMap(([kind, pattern, fits]) =>
    matchesIn(text, pattern).flatMap(({ 0: found, index, indices }): FoundSecret[] => {
      const [start, end] = indices?.[1] ?? [index, index + found.length];
      const value = text.slice(start, end);
      // A vendor's manual has keys that say that they are examples, and a model knows them.
      return (fits?.(value) ?? true)
        ? [{ start, end, value, kind, origin: /example/i.test(value) ? "client" : origin }]
        : [];
    }),
  );
}

/** Secrets that their look gives away. */
export function findShapes(text: string, isError: boolean): FoundSecret[] {
  return [
    ...find(text, isError ? [...OF_VENDORS, ...IN_ERRORS] : OF_VENDORS, "certain"),
    ...find(text, COMMON, "client"),
    ...findUrlPasswords(text),
  ];
}
