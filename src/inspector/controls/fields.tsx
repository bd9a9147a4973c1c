import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { ApiError } from "../api.js";
import { adviceFor, editable, isNumeric, type Schema, type Texts } from "./schema.js";

/** The validator's own sentences speak of types, and the advice says the same better. */
const VALIDATOR_WORDS = /^(?:Invalid|Too (?:big|small)|expected)/;

interface Props {
  readonly schema: Schema;
  readonly texts: Texts;
  readonly error: ApiError | undefined;
  readonly onChange: (texts: Texts) => void;
}

/** The field of `schema` that an error is about. */
export function fieldAtFault(schema: Schema, error: ApiError | undefined): string | undefined {
  return error?.field?.split(/[.[]/).find((step) => editable(schema).some(([name]) => name === step));
}

function problemWith(name: string, field: Schema, text: string, { message, field: path }: ApiError): string {
  const reason = message.slice(message.indexOf(`${path}: `) + `${path}: `.length);
  if (VALIDATOR_WORDS.test(reason)) return adviceFor(field, text) || reason;
  return `${/^(?:is|cannot|must) /.test(reason) ? `${name} ` : ""}${reason}. ${adviceFor(field, text)}`;
}

export function Field({
  name,
  about,
  problem,
  children,
}: {
  name: string;
  about?: string;
  problem?: string;
  children: ComponentChildren;
}): VNode {
  const element = useRef<HTMLDivElement>(null);
  const reveal = (): void => element.current?.scrollIntoView({ block: "nearest" });
  useLayoutEffect(() => (problem ? reveal() : undefined), [problem]);
  return (
    <div ref={element} class="field" onFocusIn={reveal}>
      <label for={`field-${name}`}>{name}</label>
      {children}
      <small id={`about-${name}`}>
        {problem && <strong role="alert">{problem}</strong>}
        {about?.replaceAll("`", "")}
      </small>
    </div>
  );
}

interface InputProps {
  readonly name: string;
  readonly field: Schema;
  readonly text: string;
  readonly isRequired: boolean;
  readonly error: ApiError | undefined;
  readonly onInput: (text: string) => void;
}

function Input({ name, field, text, isRequired, error, onInput }: InputProps): VNode {
  const element = useRef<HTMLInputElement & HTMLSelectElement & HTMLTextAreaElement>(null);
  useLayoutEffect(() => error && element.current?.focus(), [error]);
  const shared = {
    ref: element,
    id: `field-${name}`,
    value: text,
    required: isRequired,
    "aria-invalid": error !== undefined,
    "aria-describedby": `about-${name}`,
    onInput: () => onInput(element.current?.value ?? ""),
  };
  const choices = field.type === "boolean" ? ["true", "false"] : field.enum;
  if (isNumeric(field)) return <input {...shared} autocomplete="off" />;
  if (!choices)
    return <textarea {...shared} rows={1} placeholder={field.type === "object" ? "x-foo: bar" : undefined} />;
  return (
    <select {...shared}>
      <option value="">{isRequired ? "Choose one" : "default"}</option>
      {choices.map((choice, index) => (
        <option key={choice} title={field.enumDescriptions?.[index]}>
          {choice}
        </option>
      ))}
    </select>
  );
}

/** An input for each property of an object's schema. */
export function Fields({ schema, texts, error, onChange }: Props): VNode {
  const wrong = fieldAtFault(schema, error);
  return (
    <>
      {editable(schema).map(([name, field]) => {
        const text = texts[name] ?? "";
        const own = name === wrong ? error : undefined;
        const about = field.enumDescriptions?.[field.enum?.indexOf(text) ?? -1] ?? field.description;
        return (
          <Field key={name} name={name} about={about} problem={own && problemWith(name, field, text, own)}>
            <Input
              {...{ name, field, text }}
              isRequired={schema.required?.includes(name) === true}
              error={own}
              onInput={(typed) => onChange({ ...texts, [name]: typed })}
            />
          </Field>
        );
      })}
    </>
  );
}
