export { applyFaults, checkFaults, isHarmless, needsSource, suits, withholdsAnswer } from "./apply.js";
export type { Target } from "./kind.js";
export { acceptsGzip } from "./kinds/gzip.js";
export { QUIRK_FORMATS } from "./kinds/quirk.js";
export { reframeStyles } from "./kinds/reframe.js";
export { type Fault, faultSchema, parseFaults } from "./schema.js";
