import * as z from "zod";
import { messageOf } from "./errors.js";
import { lazy } from "./lazy.js";

/** A regular expression, as text in a file or as itself in the library. It becomes a global one. */
export const patternSchema = lazy(() =>
  z.union([z.string().min(1), z.instanceof(RegExp)]).transform((pattern, context) => {
    try {
      return new RegExp(
        pattern,
        `${typeof pattern === "string" ? "" : pattern.flags.replace(/[dgy]/g, "")}g`,
      );
    } catch (error) {
      context.addIssue({ code: "custom", message: messageOf(error) });
      return z.NEVER;
    }
  }),
);
