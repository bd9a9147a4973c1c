import type { VNode } from "preact";

/** The part of JSON Schema that the control API's own schemas use. */
export interface Schema {
  readonly type?: string;
  readonly description?: string;
  readonly const?: string;
  readonly enum?: readonly string[];
  readonly required?: readonly string[];
  readonly properties?: Record<string, Schema>;
  readonly items?: Schema;
  readonly oneOf?: readonly Schema[];
  readonly anyOf?: readonly Schema[];
}

const isNumeric = ({ type }: Schema): boolean => type === "integer" || type === "number";

function editable({ properties = {} }: Schema): [string, Schema][] {
  return Object.entries(properties).filter(([, field]) => field.const === undefined);
}

function valueOfField(field: Schema, text: string): unknown {
  if (isNumeric(field)) return Number(text);
  if (field.type === "string") return text;
  try {
    return JSON.parse(text);
  } catch {
    // Some fields take text or JSON. For the others, the server says what is wrong.
    return text;
  }
}

/** What was typed into `Fields`. An empty field is left to its default. */
export function readFields(schema: Schema, form: FormData): Record<string, unknown> {
  const given = editable(schema).filter(([name]) => form.get(name));
  return Object.fromEntries(
    given.map(([name, field]) => [name, valueOfField(field, String(form.get(name)))]),
  );
}

function Input({
  name,
  field,
  required,
  value,
}: {
  name: string;
  field: Schema;
  required?: boolean;
  value?: number;
}): VNode {
  const shared = { name, required, id: `field-${name}`, "aria-describedby": `about-${name}` };
  const choices = field.type === "boolean" ? ["true", "false"] : field.enum;
  if (isNumeric(field))
    return (
      <input {...shared} type="number" step={field.type === "integer" ? 1 : "any"} defaultValue={value} />
    );
  if (!choices)
    return <textarea {...shared} rows={1} placeholder={field.type === "object" ? "JSON" : undefined} />;
  return (
    <select {...shared}>
      {!required && <option value="">default</option>}
      {choices.map((choice) => (
        <option key={choice}>{choice}</option>
      ))}
    </select>
  );
}

/** An input for each property of an object's schema. */
export function Fields({
  schema,
  values,
}: {
  schema: Schema;
  values?: Record<string, number | undefined> | null;
}): VNode {
  return (
    <>
      {editable(schema).map(([name, field]) => (
        <div key={name} class="field">
          <label for={`field-${name}`}>{name}</label>
          <Input
            name={name}
            field={field}
            required={schema.required?.includes(name)}
            value={values?.[name]}
          />
          <small id={`about-${name}`}>{field.description?.replaceAll("`", "")}</small>
        </div>
      ))}
    </>
  );
}
