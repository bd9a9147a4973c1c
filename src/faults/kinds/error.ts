import * as z from "zod";
import { errorReply } from "../../protocols/error-reply.js";
import { endStream } from "../endings.js";
import { always, placedFault, placedSchema } from "../kind.js";

export const error = placedFault({
  schema: () =>
    placedSchema(
      "error",
      "Fails the stream with the provider's own error event. A plain reply becomes an HTTP 500.",
      {
        message: z
          .string()
          .optional()
          .describe("What the error says. Default: the provider's usual message."),
        errorType: z
          .string()
          .min(1)
          .optional()
          .describe("The error's `type`, such as overloaded_error. Default: the provider's usual one."),
        code: z
          .string()
          .min(1)
          .optional()
          .describe("The error's `code`, such as rate_limit_exceeded. Default: the provider's usual one."),
      },
    ),
  role: "end",
  withholds: always,
  apply(reply, injection, { message = injection.profile.streamErrorMessage, errorType, code }) {
    const { profile, operation, position, reached } = injection;
    if (reply.framing && !(position === 0 && profile.httpErrorBeforeFirstEvent)) {
      return endStream(reply, injection, { kind: "error", message, errorType, code });
    }
    return {
      ...errorReply(operation.style, 500, message, { type: errorType, code }),
      headAt: reply.headAt,
      headMarkers: [...(reply.headMarkers ?? []), { reached }],
    };
  },
});
