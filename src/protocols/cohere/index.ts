import type { Protocol } from "../protocol.js";
import { rerank } from "./rerank.js";

export const cohereProtocol = {
  styles: {},
  codecs: {},
  endpoints: {
    rerank: [{ method: "POST", handle: rerank }],
  },
} satisfies Protocol;
