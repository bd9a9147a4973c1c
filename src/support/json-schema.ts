import * as z from "zod";
import type { JsonObject } from "./json.js";

/** The JSON Schema of what a file or an HTTP body may hold. */
export function jsonSchemaOf(schema: z.ZodType): JsonObject {
  return z.toJSONSchema(schema, {
    io: "input",
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      // A RegExp exists only in code. Left as "anything", it would make its whole union accept anything.
      if (zodSchema instanceof z.ZodCustom) jsonSchema.not = {};
      // Validators do not know this format, and the pattern beside it says the same.
      if (jsonSchema.format === "starts_with") delete jsonSchema.format;
    },
  });
}
