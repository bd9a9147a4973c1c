import { holdsStandIn } from "../core/placeholder.js";

const STAND_IN_WORD =
  /^(?:sk|x+|api|key|token|access|test(?:ing)?|fake|dummy|mock|placeholder|example|no|not|none|needed|required|used|any|my|here|tokentape|private|research|redacted|filtered|\d{0,4})$/i;
const STAND_IN =
  /^(?:(?:my|the|some|new|db)?[_-]?(?:pass(?:word|wd)?|pwd|secret)|change[_-]?me|postgres|admin|root|guest|string|str|null|nil|undefined|true|false|empty|hidden|optional|required|incorrect|[x*.\u2022\u2026]+)$|^your|[_-]your[_-]|\.\.\.|\u2026|xxxxx|placeholder|^0x[\da-f]{1,8}$/i;
/** A variable, a template's field, another tool's mark or a version: `$KEY`, `{{ key }}`, `<KEY>`, `%s`, `^1.2.3`. */
const REFERENCE = /^(?:\$[A-Za-z_]+|%\w+%?|%\(\w+\)s|[<[{].*[>\]}]|[\^~]?\d+\.\d+\.\d+)$|[$#{]\{|^\$\(/s;
const VARIABLE_NAME = /^[A-Z]+\d?(?:_[A-Z]+\d?)+$/;
const LOCATION = /^(?:[.~]{0,2}\/[\w.-]+\/|[.~]+\/|[a-z]+:\/\/|arn:)/;

const isPronounceable = (word: string): boolean => /[aeiouy]/i.test(word) && !/[^aeiouy]{5}/i.test(word);
const count = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;

/** An identifier such as `AutoModelForCausalLM` or `azureADTokenProvider`. */
export function isWords(text: string): boolean {
  const words = text.match(/(?:^|[A-Z])[a-z]{2,13}(?![a-z])/g)?.filter(isPronounceable) ?? [];
  return words.join("").length >= text.length * 0.8 && words.some((word) => word.length >= 5);
}

/** Made by a machine, unlike `a.txt`, `gpt-5-nano` and `ACC-100234`. */
export function isRandom(value: string): boolean {
  if (value.length < 8) return false;
  if (count(value, /[a-z](?=\d)|\d(?=[a-z])/gi) >= 4) return true;
  const isMixed = (run: string): boolean =>
    [/[a-z]/, /[A-Z]/, /\d/].filter((one) => one.test(run)).length > 1;
  return (value.match(/[A-Za-z0-9]{16}[A-Za-z0-9]*/g) ?? []).some((run) => isMixed(run) && !isWords(run));
}

/** Something that only points to a secret. */
export function isReference(value: string): boolean {
  return REFERENCE.test(value) || /^[*.\u2026]+$/.test(value) || holdsStandIn(value);
}

/** What people write where a secret would go: `test`, `YOUR_API_KEY`, `${TOKEN}`, `/run/secrets/key`. */
export function isStandIn(value: string): boolean {
  if (isReference(value) || value.split(/[\W_]/).every((word) => STAND_IN_WORD.test(word))) return true;
  return (STAND_IN.test(value) || VARIABLE_NAME.test(value) || LOCATION.test(value)) && !isRandom(value);
}

/** More than a word or a number. */
export function hasDigitAndLetter(value: string): boolean {
  return /\d/.test(value) && /[a-z]/i.test(value);
}

export const SHORTEST_SECRET = 6;

/** Whether a value can be sought in other texts. Redacting an ordinary word there would damage answers. */
export function looksSecret(value: string): boolean {
  const shortest = hasDigitAndLetter(value) ? SHORTEST_SECRET : 8;
  return value.length >= shortest && !/^[A-Z]?[a-z]{1,12}$/.test(value) && !isStandIn(value);
}
