import { type Quirk, rewriteEvents } from "./rewrite.js";

/** The default limit of common line scanners, such as Go's. */
const LINE_LIMIT = 64 * 1024;

export const longLine: Quirk = {
  description: "The first event is padded past 64 KiB, which overflows common line readers.",
  apply(reply, injection) {
    let events = 0;
    return rewriteEvents(reply, injection, (data) => {
      if (events++ === 0) data.padding = "x".repeat(LINE_LIMIT);
    });
  },
};
