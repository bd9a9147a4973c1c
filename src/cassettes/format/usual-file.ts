import { PROVIDER_NAME } from "../../providers/index.js";
import { isObject } from "../../support/json.js";
import { CASSETTE_VERSION, type CassetteFile } from "./file-schema.js";

/**
 * Knows the commonest shape of a file at a glance, as the schema takes longer over one than parsing does.
 * It accepts nothing that the schema refuses. Any other file, right or wrong, is left to the schema.
 */

type ShapeTest = (value: unknown) => boolean;

const isText: ShapeTest = (value) => typeof value === "string";
const isTime: ShapeTest = (value) => typeof value === "number" && value >= 0 && value < Infinity;
const isAny: ShapeTest = () => true;

const matching =
  (pattern: RegExp): ShapeTest =>
  (value) =>
    typeof value === "string" && pattern.test(value);

const listOf =
  (test: ShapeTest, least = 0): ShapeTest =>
  (value) =>
    Array.isArray(value) && value.length >= least && value.every(test);

const recordOf =
  (isName: ShapeTest, test: ShapeTest): ShapeTest =>
  (value) => {
    if (!isObject(value)) return false;
    for (const name in value) if (name === "__proto__" || !isName(name) || !test(value[name])) return false;
    return true;
  };

function objectOf(required: Record<string, ShapeTest>, optional: Record<string, ShapeTest> = {}): ShapeTest {
  const tests = new Map(Object.entries({ ...required, ...optional }));
  const names = Object.keys(required);
  return (value) => {
    if (!isObject(value)) return false;
    for (const name in value) if (!tests.get(name)?.(value[name])) return false;
    return names.every((name) => name in value);
  };
}

const isTexts = listOf(isText);
const isFolders = listOf((value) => typeof value === "string" && value.length >= 2);
const VALUES = [
  objectOf({ text: (value) => isText(value) || isTexts(value) }, { cuts: isText }),
  objectOf({ raw: isText }),
  objectOf({ numbers: isText }),
];

const isTake = objectOf(
  {
    status: (value) => Number.isInteger(value) && (value as number) >= 101 && (value as number) <= 999,
    headers: recordOf(matching(/^[\w-]+$/), matching(/^[ -~]*$/)),
    headersAt: isTime,
    ending: (value) => value === "finish",
    frames: listOf(
      (row) => Array.isArray(row) && row.length === 2 && (isText(row[0]) || isTime(row[0])) && isText(row[1]),
    ),
  },
  {
    recordedAt: (value) => typeof value === "string" && !Number.isNaN(Date.parse(value)),
    requestHash: isText,
    synthetic: (value) => value === true,
    escapes: isText,
    values: recordOf(isAny, (value) => VALUES.some((test) => test(value))),
  },
);

const isSetup = objectOf(
  { provider: matching(PROVIDER_NAME), method: (value) => value === "POST", path: matching(/^\/[^?]*$/) },
  {
    query: recordOf(isAny, isText),
    recordedIn: objectOf(
      {},
      { day: isText, working: isFolders, home: isFolders, temp: isFolders, tempRoot: isFolders },
    ),
    messagesIn: isText,
    body: isAny,
  },
);

export const isUsualFile = objectOf({
  version: (value) => value === CASSETTE_VERSION,
  setup: isSetup,
  turns: listOf(
    objectOf(
      { takes: listOf(isTake, 1) },
      { messages: Array.isArray, keeps: (value) => Number.isSafeInteger(value) && (value as number) >= 0 },
    ),
    1,
  ),
}) as (data: unknown) => data is CassetteFile;
