import type { Protocol } from "../protocol.js";

export const geminiProtocol = { styles: {}, codecs: {}, endpoints: {} } satisfies Protocol;
