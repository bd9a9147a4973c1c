import { intercept } from "./intercept.js";

// Under --proxy, every Node child loads this before its own code.
const { TOKENTAPE_INTERCEPT } = process.env;
if (TOKENTAPE_INTERCEPT) {
  const { url, token, rules } = JSON.parse(TOKENTAPE_INTERCEPT);
  intercept({ url, token, rules: () => rules });
}
