import { holdsStandIn } from "../core/placeholder.js";

const EXAMPLE_WORD =
  /^(?:sk|x+|api|key|token|access|test(?:ing)?|fake|dummy|mock|placeholder|example|no|not|none|needed|required|used|any|my|here|tokentape|private|research|redacted|filtered|\d{0,3})$/i;
const EXAMPLE =
  /^(?:(?:my|the|some|new|db)?[_-]?(?:pass(?:word|wd)?|pwd|secret)|change[_-]?me|postgres|admin|root|guest|(?:secret)?str(?:ing)?|text|number|bool(?:ean)?|null|nil|undefined|true|false|empty|hidden|optional|incorrect|invalid|missing|expired|wrong|[x*.\u2022\u2026]+|[a-z]+\([\d, ]+\))$|^(?:required|nullable)\||(?:^|[_-])your(?:[_ -]|api|pass|key)|\.\.\.|\u2026|xxxxx|placeholder|^0x[\da-f]{1,8}$/i;
/** A variable, a template's field, another tool's mark or a version: `$KEY`, `{{ key }}`, `<KEY>`, `%s`, `^1.2.3`. */
const REFERENCE =
  /^(?:\$[A-Za-z_]+|%[A-Za-z_]+%?|%\(\w+\)s|<[\w -]*>|\[[\w *-]*\]|\{[\w. ]*\}|[\^~]?\d+\.\d+\.\d+)$|[$#{]\{|^\$\(/s;
const VARIABLE_NAME = /^[A-Z]+\d?(?:_[A-Z]+\d?)+$/;
const LOCATION = /^(?:[.~]{0,2}\/[\w.-]+\/|[.~]+\/|[a-z]+:\/\/|arn:)/;

const isPronounceable = (word: string): boolean => /[aeiouy]/i.test(word) && !/[^aeiouy]{5}/i.test(word);

/** An identifier such as `AutoModelForCausalLM` or `azureADTokenProvider`. */
export function isWords(text: string): boolean {
  const words = text.match(/(?:^|[A-Z])[a-z]{2,13}(?![a-z])/g)?.filter(isPronounceable) ?? [];
  return words.join("").length >= text.length * 0.8 && words.some((word) => word.length >= 5);
}

/** Made by a machine, unlike `a.txt`, `gpt-5-nano` and `ACC-100234`. */
export function isRandom(value: string): boolean {
  if (value.length < 8) return false;
  if ((value.match(/[a-z](?=\d)|\d(?=[a-z])/gi)?.length ?? 0) >= 4) return true;
  const isMixed = (run: string): boolean =>
    [/[a-z]/, /[A-Z]/, /\d/].filter((one) => one.test(run)).length > 1;
  return (value.match(/[A-Za-z0-9]{16}[A-Za-z0-9]*/g) ?? []).some((run) => isMixed(run) && !isWords(run));
}

/** Something that only points to a secret. */
export function isReference(value: string): boolean {
  return REFERENCE.test(value) || /^[*.\u2026]+$/.test(value) || holdsStandIn(value);
}

/** What people write where a secret would go: `test`, `YOUR_API_KEY`, `${TOKEN}`, `/run/secrets/key`. */
export function isExample(value: string): boolean {
  if (isReference(value) || value.split(/[\s!-/:-@[-`{-~]/).every((word) => EXAMPLE_WORD.test(word)))
    return true;
  return (EXAMPLE.test(value) || VARIABLE_NAME.test(value) || LOCATION.test(value)) && !isRandom(value);
}

export function hasDigitAndLetter(value: string): boolean {
  return /\d/.test(value) && /[a-z]/i.test(value);
}

export function isWord(value: string): boolean {
  return /^[A-Z]?[a-z]{1,12}$/.test(value);
}

/** Whether a value is unlikely to stand in a text by chance. */
export function looksSecret(value: string): boolean {
  return value.length >= (hasDigitAndLetter(value) ? 6 : 8) && !isWord(value) && !isExample(value);
}
