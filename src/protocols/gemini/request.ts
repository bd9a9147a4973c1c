import { Refusal } from "../../support/errors.js";
import { isObject, type JsonObject } from "../../support/json.js";
import { type Checks, checkFields } from "../admission.js";
import { asObject, asString } from "../common/lenient.js";
import { checkConversation } from "./conversation.js";
import { fieldsOf, listOf, numberOf } from "./fields.js";
import { readImageSpec } from "./media.js";
import { knownVersionOf } from "./model-version.js";
import { MOST_CANDIDATES } from "./prompt.js";
import { findUnknownKeyword } from "./schema.js";
import { geminiStyle, invalidField, unknownName } from "./style.js";

const FIELDS =
  "model stream contents systemInstruction tools toolConfig safetySettings generationConfig cachedContent labels modelArmorConfig serviceTier store".split(
    " ",
  );
const FUNCTION_NAME = /^[a-zA-Z_][\w.:-]{0,127}$/;
const RANGES: readonly [name: string, field: string, least: number, most: number][] = [
  ["temperature", "temperature", 0, 2],
  ["topP", "top_p", 0, 1],
  ["candidateCount", "candidate_count", 0, MOST_CANDIDATES],
  ["maxOutputTokens", "max_output_tokens", 0, 2 ** 31 - 1],
];

function checkObjects(value: unknown, path: string): void {
  if (value == null || [value].flat().every(isObject)) return;
  throw new Refusal(400, `Invalid value at '${path}': expected an object, or a list of objects.`);
}

function checkContents(contents: unknown): void {
  checkObjects(contents, "contents");
  if (listOf(contents).length === 0) throw invalidField("contents", "contents is not specified");
  for (const [index, { role, parts }] of listOf(contents).entries()) {
    const path = `contents[${index}].parts`;
    if (role && !/^(?:user|model|function|tool|assistant)$/i.test(asString(role) ?? "")) {
      throw new Refusal(400, "Please use a valid role: user, model.");
    }
    checkObjects(parts, path);
    if (listOf(parts).length === 0) throw invalidField(path, "contents.parts must not be empty.");
    for (const [position, part] of listOf(parts).entries()) {
      if (Object.keys(part).length > 0 && typeof (part.text ?? "") === "string") continue;
      const reason = "required oneof field 'data' must have one initialized field";
      throw invalidField(`${path}[${position}].data`, reason);
    }
  }
}

function checkConfig(config: JsonObject): void {
  if (config.imageConfig) readImageSpec(config.imageConfig, "generation_config.image_config");
  for (const [name, field, least, most] of RANGES) {
    const value = numberOf(config[name] ?? least);
    if (typeof value === "number" && value >= least && value <= most) continue;
    throw invalidField(`generation_config.${field}`, `${field} must be in the range [${least}, ${most}].`);
  }
}

/** Each function's declaration, with its place in the request. */
function declarationsOf({ tools }: JsonObject): [JsonObject, string][] {
  return listOf(tools).flatMap(({ functionDeclarations }, group) =>
    listOf(functionDeclarations).map((declaration, index): [JsonObject, string] => [
      declaration,
      `tools[${group}].function_declarations[${index}]`,
    ]),
  );
}

function checkJsonWithFunctions(request: JsonObject): void {
  const isJson = fieldsOf(request.generationConfig).responseMimeType === "application/json";
  if (!isJson || (knownVersionOf(request.model) ?? 3) >= 3 || declarationsOf(request).length === 0) return;
  if (fieldsOf(fieldsOf(request.toolConfig).functionCallingConfig).mode === "NONE") return;
  throw new Refusal(400, "Function calling with a response mime type: 'application/json' is unsupported");
}

/** What the Gemini API and Vertex AI both refuse. */
export function validate(body: JsonObject, checks?: Checks): void {
  const request = fieldsOf(body);
  if (checks) checkFields({ provider: checks.provider, style: geminiStyle }, request, FIELDS);
  checkContents(request.contents);
  for (const name of ["systemInstruction", "tools", "generationConfig"]) checkObjects(request[name], name);
  checkConfig(fieldsOf(request.generationConfig));
  for (const [{ name }, path] of declarationsOf(request)) {
    if (!FUNCTION_NAME.test(asString(name) ?? ""))
      throw invalidField(`${path}.name`, "Invalid function name.");
  }
  if (!checks?.provider.providerChecks) return;
  checkConversation(listOf(request.contents), request.model);
  checkJsonWithFunctions(request);
}

/** The Gemini API's schemas have fewer keywords than Vertex AI's. */
export function validateWithSchemas(body: JsonObject, checks?: Checks): void {
  validate(body, checks);
  if (!checks?.provider.providerChecks) return;
  const request = fieldsOf(body);
  const schemas = declarationsOf(request).map(([{ parameters }, path]) => [parameters, `${path}.parameters`]);
  schemas.push([fieldsOf(request.generationConfig).responseSchema, "generation_config.response_schema"]);
  for (const [schema, path] of schemas) {
    const found = findUnknownKeyword(asObject(schema), String(path));
    if (found) throw unknownName(...found);
  }
}
