export { applyFaults, checkFaults, needsSource, withholdsAnswer } from "./apply.js";
export { QUIRKS } from "./kinds/quirk.js";
export { type Fault, faultSchema, parseFaults } from "./schema.js";
