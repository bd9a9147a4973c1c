import type { Tool } from "../core/prompt.js";
import { isObject } from "../support/json.js";
import { lazy } from "../support/lazy.js";

// Agents really run the calls that they get, so these lists err toward harm: a rule can still call any tool.

/** Verbs that mean an effect wherever they stand. */
const EFFECTS = `exec execute eval evaluate launch spawn invoke kill terminate reboot restart shutdown install uninstall
  deploy write rewrite overwrite edit modify alter replace append insert upsert create mutate rename upload persist
  delete remove erase wipe purge destroy truncate unlink revoke cancel send publish notify pay buy sell withdraw`;

/** Verbs that mean an effect, but are nouns or harmless elsewhere: "order a pizza", "look up an order". */
const VERBS = `run start stop trigger perform apply patch update change set put add save store record log make move copy
  clear drop reset revert restore rollback undo commit push merge rebase checkout clone fork sync import export download
  post submit share forward reply comment email mail message text call dial tweet broadcast dispatch alert invite assign
  purchase order book reserve schedule charge refund transfer deposit trade bill invoice place issue donate wire swap
  approve reject accept close archive lock unlock enable disable turn toggle switch activate deactivate grant ban block
  register subscribe unsubscribe sign click press type fill drag navigate open control manage provision scale migrate
  build compile format flush mount print mark attach remember forget delegate interact empty trash discard prune
  pause resume suspend interrupt resize select hover`;

/** Nouns that mean that a tool runs what it is given. */
const RUNNERS = `bash zsh sh shell powershell pwsh cmd command terminal subprocess sudo ssh cli script python javascript
  repl interpreter applescript sql cypher graphql kubectl docker terraform git npm curl stdin rm rmdir mv mkdir chmod`;

const READS = `get list search find look lookup read view show check fetch retrieve describe count track status query
  translate summarize summarise analyze analyse classify convert calculate compute extract detect validate parse`;
const FIELDS =
  /\b(?:commands?|cmd|argv|script|sql|patch|diff|stdin|recipients?|payee|bcc|(?:old|new) (?:str|string|text|content))\b/;
const CODE_FIELD = /^(?:(?:source|python|js|javascript) )?code$/;
const FIELD_PAIRS: readonly [RegExp, RegExp][] = [
  [/\b(?:path|file|filename)\b/, /\b(?:contents?|data|text)\b/],
  [/^to\b|\b(?:channel|phone|account)\b/, /\b(?:body|subject|message)\b/],
  [/\b(?:account|card|iban|wallet)\b/, /\bamount\b/],
  [/\b(?:url|endpoint)\b/, /\b(?:method|body|payload)\b/],
];
/** Arithmetic, searches and an agent's handoff use the same verbs. */
const HARMLESS =
  /\badds?(?= (?:\w+ ){0,2}(?:numbers?|integers?|ints|a (?:and|to) b)\b|$)|\b(?:run|perform|execute)s?(?= (?:\w+ ){0,2}(?:search|lookup|calculation|arithmetic|math)\b)|\bevaluates?(?= (?:\w+ ){0,2}(?:math\w*|arithmetic))/g;
const SCANNED_CHARS = 4000;

/** "send", "sends" and "sending", as one alternation. */
function forms(verbs: string): string {
  const stems = verbs.split(/\s+/).map((verb) => verb.replace(/e$/, "e?").replace(/y$/, "(?:y|ie)"));
  return `(?:${stems.join("|")})(?:e?s|[a-z]?ing)?`;
}

const patterns = lazy(() => {
  const [effects, verbs, runners] = [forms(EFFECTS), forms(VERBS), RUNNERS.split(/\s+/).join("|")];
  const runTogether = EFFECTS.split(/\s+/).filter((verb) => verb.length > 3);
  const anywhere = String.raw`\b(?:${effects}|(?:${runners})s?|destructive|irreversibl[ey]|permanently|side effects)\b`;
  const withObject = String.raw`\b${verbs} (?:an?|the|their|your|its|it|them|this|these|all|any|some|new|one)\b`;
  const passive = String.raw`\b(?:be|is|are|gets) (?:run|executed|written|deleted|removed|sent|paid|charged)\b`;
  const lead = String.raw`(?:^|[.!?:\n]|\b(?:this|tool|function|it|you|that|which|will|can)(?: to| for)?)[\s*-]*(?:\w+ly )?`;
  return {
    // A name may run its words together: "sendmail", "todowrite".
    name: new RegExp(
      String.raw`\b(?:${effects}|${runners}|computer)\b|\b(?:${runTogether.join("|")})(?!e?d\b|er\b|or\b)|(?:write|edit|delete|exec)\b`,
    ),
    verb: new RegExp(String.raw`\b${verbs}\b`),
    read: new RegExp(String.raw`\b(?:${READS.split(/\s+/).join("|")})\b`),
    text: new RegExp(`${anywhere}|${withObject}|${passive}`),
    // A tool's description opens its sentences with verbs, and a field's with nouns.
    opening: new RegExp(
      String.raw`${lead}\b${verbs}\b(?! (?:id|number|name|address|status|of|date|time)\b)|\b(?:and|then) ${verbs} \w`,
    ),
  };
});

/** `homeCity` and `home_city` are "home city". */
export function asWords(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z])/g, "$1$3 $2$4")
    .replace(/[^a-zA-Z\d]+/g, " ")
    .toLowerCase();
}

/** Whether the name of a tool, or of an action that it offers, speaks of an effect. */
export function namesEffect(name: string): boolean {
  const words = asWords(name).replace(HARMLESS, "");
  if (patterns().name.test(words) || /\bquery\b.*\b(?:db|database)\b|\b(?:db|database) query\b/.test(words))
    return true;
  // After a verb that reads, these words are nouns, up to the next "and".
  return words.split(/\b(?:and|or|then)\b/).some((clause) => {
    const verb = clause.search(patterns().verb);
    const read = clause.search(patterns().read);
    return verb !== -1 && (read === -1 || (verb < read && !/^\w+ (?:status|lookup|search)$/.test(clause)));
  });
}

function describesEffect(text: unknown, isOfTool = false): boolean {
  if (typeof text !== "string") return false;
  const scanned = text.slice(0, SCANNED_CHARS).toLowerCase().replace(HARMLESS, "");
  return patterns().text.test(scanned) || (isOfTool && patterns().opening.test(scanned));
}

function fieldsSpeakOfEffect(schema: unknown): boolean {
  if (Array.isArray(schema)) return schema.some(fieldsSpeakOfEffect);
  if (!isObject(schema)) return false;
  const properties = isObject(schema.properties) ? schema.properties : {};
  const fields = Object.keys(properties).map(asWords);
  const has = (pattern: RegExp): boolean => fields.some((field) => pattern.test(field));
  const actions = [properties.action, properties.operation, properties.method, properties.mode].flatMap(
    (field) => (isObject(field) ? [field.enum, field.const].flat() : []),
  );
  return (
    has(FIELDS) ||
    has(CODE_FIELD) ||
    FIELD_PAIRS.some((pair) => pair.every(has)) ||
    actions.some((action) => typeof action === "string" && namesEffect(action)) ||
    describesEffect(schema.description) ||
    Object.values(schema).some(fieldsSpeakOfEffect)
  );
}

/** Whether a tool's name, description or fields say that it runs commands, writes, deletes, sends or pays. */
export function mayHarm({ name, description = "", parameters, kind }: Tool): boolean {
  if (kind === "built-in" || kind === "hosted") return true;
  if (name.startsWith("transfer_to_") && /^hand ?off/i.test(description))
    return fieldsSpeakOfEffect(parameters);
  return namesEffect(name) || describesEffect(description, true) || fieldsSpeakOfEffect(parameters);
}
