import type { JsonObject } from "../../support/json.js";
import { literal, PYTHON, type Syntax, TYPESCRIPT } from "../../support/literal.js";
import type { TestCode } from "../views.js";
import type { TestPlan } from "./test-plan.js";

/** A call on `tape`: `value` is what it is to do, `when` and `nth` to which request. */
interface Statement {
  readonly method: "script" | "rule" | "fail";
  readonly value: unknown;
  readonly when: JsonObject | undefined;
  readonly nth?: number;
}

function statementsOf({ when, scripts, failures }: TestPlan): Statement[] {
  return [
    ...scripts.map(
      ({ steps, faults }): Statement =>
        faults
          ? { method: "rule", value: { when, script: steps, faults }, when: undefined }
          : { method: "script", value: steps, when },
    ),
    ...failures.map(
      ({ faults, nth }) =>
        ({ method: "fail", value: faults.length === 1 ? faults[0] : faults, when, nth }) as const,
    ),
  ];
}

function inTypeScript({ method, value, when, nth }: Statement): string {
  const given = method === "fail" ? [value, { ...when, nth }] : [when, value];
  return `tape.${method}(${written(given, TYPESCRIPT).join(", ")});`;
}

function inPython({ method, value, when, nth }: Statement): string {
  const named = Object.entries({ when, nth }).flatMap(([name, given]) =>
    written([given], PYTHON).map((code) => `${name}=${code}`),
  );
  return `tape.${method}(${[literal(value, PYTHON), ...named].join(", ")})`;
}

function written(values: readonly unknown[], syntax: Syntax): string[] {
  return values.filter((value) => value !== undefined).map((value) => literal(value, syntax));
}

export function testCode(plan: TestPlan): TestCode {
  const statements = statementsOf(plan);
  return {
    typescript: statements.map(inTypeScript).join("\n"),
    python: statements.map(inPython).join("\n"),
    notes: plan.notes,
  };
}
