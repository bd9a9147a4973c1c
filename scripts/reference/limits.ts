import ts from "typescript";
import { LIMITS, megabytes } from "../../src/support/limits.js";
import { commentOf, nodesIn, parsed } from "./declarations.js";
import { plainText, table } from "./tables.js";

function amountOf(name: keyof typeof LIMITS): string {
  const value = LIMITS[name];
  if (name.endsWith("Bytes")) return value < 2 ** 30 ? megabytes(value) : `${value / 2 ** 30} GB`;
  return value.toLocaleString("en-US") + (name.endsWith("Ms") ? " ms" : "");
}

export function* limits(): Generator<string> {
  yield "# Limits";
  yield "These are tokentape's own. A provider's limits on tokens are in [its profile](providers.md).";
  const rows = nodesIn(parsed("support/limits.ts"), ts.isPropertyAssignment).map((limit) => {
    const [what = "", beyond = ""] = plainText(commentOf(limit)).split(" Past it: ");
    const amount = amountOf(limit.name.getText() as keyof typeof LIMITS);
    return [what, amount, beyond.charAt(0).toUpperCase() + beyond.slice(1)];
  });
  yield table(["What", "Limit", "Past it"], rows);
}
