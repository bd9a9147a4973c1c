import type { Request } from "express";
import * as z from "zod";
import { validate } from "../../core/validate.js";

export const querySchema = z
  .object({
    since: z.string().describe("The cursor of the last answer."),
    base: z
      .url({ protocol: /^https?$/ })
      .describe("This scope's URL, for the curl command. Default: from the Host header."),
    take: z.coerce.number<number>().int().positive().describe("From 1. Default: the take that plays first."),
    q: z.string().max(500).describe("Words that must all occur, in any case."),
  })
  .partial();

export function queryOf(request: Request): z.infer<typeof querySchema> {
  return validate(querySchema, request.query, "query");
}
