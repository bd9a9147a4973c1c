import * as z from "zod";
import { TapeError } from "./errors.js";
import { formatPath, isObject } from "./json.js";

interface Problem {
  /** The path of the field, or "" for the whole value. */
  readonly field: string;
  readonly message: string;
  readonly issue: z.core.$ZodIssue;
}

/** The most telling of a failed parse's issues. Inside a union, that is the branch that got furthest. */
export function firstProblem(
  issues: readonly z.core.$ZodIssue[],
  within: readonly PropertyKey[] = [],
): Problem {
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? (issues[0] as z.core.$ZodIssue);
  const path = [...within, ...issue.path];
  if (issue.code === "invalid_union") {
    const furthest = issue.errors
      .map((branch) => firstProblem(branch, path))
      .reduce<Problem | undefined>(
        (best, next) => (next.field.length > (best?.field ?? formatPath(path)).length ? next : best),
        undefined,
      );
    if (furthest) return furthest;
  }
  if (issue.code === "invalid_key") return firstProblem(issue.issues, path);
  if (issue.code === "unrecognized_keys") path.push(issue.keys[0] as string);
  return { field: formatPath(path), message: issue.message, issue };
}

function listChoices(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "unrecognized_keys" && issue.inst instanceof z.ZodObject) {
    return `unknown key; the valid ones are ${Object.keys(issue.inst.shape).join(", ")}`;
  }
  return issue.code === "invalid_type" && issue.input === undefined ? "is required" : undefined;
}

/** Parses a user's input, or throws one line that names `subject`, the field and the valid choices. */
export function validate<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  subject: string,
  within: readonly PropertyKey[] = [],
): z.output<Schema> {
  // Compiling a parser costs more than it saves on settings, which are read once.
  const result = schema.safeParse(value, { error: listChoices, jitless: true });
  if (result.success) return result.data;
  const { field, message } = firstProblem(result.error.issues, within);
  throw new TapeError([subject, field, message].filter(Boolean).join(": "), { field });
}

/** How to build each field of an object, all of which are optional. */
export type Fields = Record<string, () => z.ZodType>;

export type ObjectOf<Given extends Fields> = z.ZodObject<
  { -readonly [Name in keyof Given]: z.ZodOptional<ReturnType<Given[Name]>> },
  z.core.$strict
>;

/** The schema of such an object. For a known `value`, only the fields that it has are built. */
export function objectOf<Given extends Fields>(fields: Given, value?: unknown): ObjectOf<Given> {
  const all = Object.keys(fields);
  const used = isObject(value) ? Object.keys(value) : all;
  // The message for an unknown key lists every valid one.
  const names = used.every((name) => all.includes(name)) ? used : all;
  const shape = Object.fromEntries(names.map((name) => [name, fields[name]?.().optional()]));
  return z.strictObject(shape) as ObjectOf<Given>;
}

/** The same object with every field optional. A description that names no default of its own gets `fallback`. */
export function optionalFields<Shape extends Record<string, z.ZodType>>(
  { shape }: z.ZodObject<Shape, z.core.$strict>,
  fallback: string,
): z.ZodObject<{ [Name in keyof Shape]: z.ZodOptional<Shape[Name]> }, z.core.$strict> {
  const fields = Object.entries(shape).map(([name, field]) => {
    const { description = "" } = field;
    const text = description.includes("Default: ") ? description : `${description} Default: ${fallback}.`;
    return [name, field.optional().describe(text)];
  });
  return z.strictObject(Object.fromEntries(fields)) as never;
}

/** Options whose fields take more in code than in data. Each keeps the description that it has in `Data`. */
export type InCode<Data, Wider> = {
  readonly [Name in keyof Data]: Name extends keyof Wider ? Wider[Name] : Data[Name];
};
