import type { Protocol } from "../protocol.js";

export const azureProtocol = { styles: {}, codecs: {}, endpoints: {} } satisfies Protocol;
