import { isIP, isIPv4, isIPv6 } from "node:net";
import type { Random } from "../../support/random.js";

export interface StringFormat {
  /** Judges strings that were resized, or made from a pattern, and tells the branches of a union apart. */
  readonly shape: { test(text: string): boolean };
  /** `word` is lower-case letters. A format that holds it once can be made to any length. */
  sample(random: Random, word: string): string;
}

const digits = (random: Random, min: number, max: number): string =>
  String(random.integer(min, max)).padStart(2, "0");
const date = (random: Random): string =>
  `${random.integer(2024, 2026)}-${digits(random, 1, 12)}-${digits(random, 1, 28)}`;
const time = (random: Random): string => `${digits(random, 0, 23)}:${digits(random, 0, 59)}:00Z`;

const LEAP_DAY = String.raw`(?:\d\d(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00)-02-29`;
const DATE = String.raw`(?:${LEAP_DAY}|\d{4}-(?!02-(?:29|3)|(?:0[469]|11)-31)(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01]))`;
const TIME = String.raw`(?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?`;

const email: StringFormat = {
  shape: /^[\w'+-]+(?:\.[\w'+-]+)*@(?:[a-z\d]+(?:-+[a-z\d]+)*\.)+[a-z\d]+$/i,
  sample: (_, word) => `${word}@example.com`,
};
const hostname: StringFormat = {
  shape: /^[a-z\d]+(?:(?:-+|\.)[a-z\d]+)*$/i,
  sample: (_, word) => `${word}.example.com`,
};
const uri: StringFormat = {
  shape: /^[a-z][a-z\d+.-]*:[\w\-.~:/?#@!$&'()*+,;=%]+$/i,
  sample: (_, word) => `https://example.com/${word}`,
};
const uriReference: StringFormat = { shape: /^[\w\-.~:/?#@!$&'()*+,;=%]*$/, sample: (_, word) => `/${word}` };
const uuid: StringFormat = {
  shape: /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i,
  sample: (random) => random.uuid(),
};
const base64: StringFormat = {
  shape: { test: (text) => Buffer.from(text, "base64").toString("base64") === text },
  sample: (_, word) => Buffer.from(word).toString("base64"),
};
const ipv4 = (random: Random): string => `192.0.2.${random.integer(1, 254)}`;
const ipv6 = (random: Random): string => `2001:db8::${random.integer(1, 0xffff).toString(16)}`;
const base64url = (text: string): string => Buffer.from(text).toString("base64url");

const FORMATS: Record<string, StringFormat> = {
  date: { shape: new RegExp(`^${DATE}$`), sample: date },
  time: { shape: new RegExp(`^${TIME}$`, "i"), sample: time },
  "date-time": {
    shape: new RegExp(`^${DATE}[T ]${TIME}$`, "i"),
    sample: (random) => `${date(random)}T${time(random)}`,
  },
  duration: {
    shape: /^P(?!$)(?:\d+W|(?:\d+Y)?(?:\d+M)?(?:\d+D)?(?:T(?=\d)(?:\d+H)?(?:\d+M)?(?:\d+(?:[.,]\d+)?S)?)?)$/,
    sample: (random) => `PT${random.integer(1, 59)}M`,
  },
  email,
  "idn-email": email,
  hostname,
  "idn-hostname": hostname,
  uri,
  url: uri,
  iri: uri,
  "uri-reference": uriReference,
  "iri-reference": uriReference,
  "uri-template": { shape: /^\S*$/, sample: (_, word) => `/${word}/{id}` },
  "json-pointer": { shape: /^(?:\/|$)/, sample: (_, word) => `/${word}` },
  "relative-json-pointer": { shape: /^\d/, sample: (_, word) => `0/${word}` },
  regex: { shape: /^/, sample: (_, word) => `^${word}$` },
  uuid,
  uuid4: uuid,
  byte: base64,
  base64,
  base64url: { shape: /^[\w-]*={0,2}$/, sample: (_, word) => base64url(word) },
  ipv4: { shape: { test: isIPv4 }, sample: ipv4 },
  ipv6: { shape: { test: isIPv6 }, sample: ipv6 },
  ipvanyaddress: { shape: { test: (text) => isIP(text) > 0 }, sample: ipv4 },
  cidrv4: { shape: /^[\d.]+\/\d+$/, sample: (random) => `${ipv4(random)}/32` },
  cidrv6: { shape: /^[\da-f:.]+\/\d+$/i, sample: (random) => `${ipv6(random)}/128` },
  emoji: { shape: /^/, sample: (random) => random.pick(["🙂", "🌍", "🚀", "🎉"]) },
  jwt: {
    shape: /^[\w-]+\.[\w-]+\.[\w-]*$/,
    sample: (random, word) =>
      `${base64url('{"alg":"HS256","typ":"JWT"}')}.${base64url(`{"sub":"${word}"}`)}.${random.id(43)}`,
  },
};

/** A format that is not known here constrains nothing, as in the specification. */
export function formatNamed(name: unknown): StringFormat | undefined {
  return typeof name === "string" && Object.hasOwn(FORMATS, name) ? FORMATS[name] : undefined;
}
