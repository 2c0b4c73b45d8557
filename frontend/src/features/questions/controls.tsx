import { useState } from "react";
import { optionsOf, type Schema } from "./schema";
import { useText } from "./text";

export interface FieldProps {
  schema: Schema;
  /** The schema that references start from. */
  root: Schema;
  label: string;
  required: boolean;
  value: unknown;
  onChange(value: unknown): void;
  /** The whole form, which needs no frame of its own. */
  top?: boolean;
  /** A row of a list, whose label is for screen readers only. */
  bare?: boolean;
}

type ControlProps = FieldProps & { id: string; describedBy?: string };

const LONG_TEXT = /body|text|content|description|message|notes?$|sql|code|query/i;
const INPUT_TYPES: Record<string, string> = {
  date: "date",
  email: "email",
  uri: "url",
  password: "password",
};

/** The one input that fits a schema. What no input fits is typed as JSON. */
export function Control(props: ControlProps) {
  const t = useText();
  const { schema, value, onChange, id } = props;
  const [long] = useState(
    () =>
      schema.format === "textarea" ||
      LONG_TEXT.test(props.label) ||
      (typeof value === "string" && /\n|.{100}/.test(value)),
  );
  const shared = { id, required: props.required && !schema.nullable, "aria-describedby": props.describedBy };
  const empty = schema.nullable ? null : undefined;
  const options = optionsOf(schema);

  if (options) {
    const at = options.findIndex((option) => option.value === value);
    return (
      <select
        {...shared}
        value={at < 0 ? "" : at}
        onChange={({ target }) => onChange(target.value ? options[Number(target.value)]?.value : empty)}
      >
        <option value="">{t.choose}</option>
        {options.map(({ label }, index) => (
          <option key={index} value={index}>
            {label}
          </option>
        ))}
      </select>
    );
  }
  if (schema.type === "boolean") {
    return (
      <input
        {...shared}
        required={false}
        type="checkbox"
        checked={value === true}
        onChange={({ target }) => onChange(target.checked)}
      />
    );
  }
  if (schema.type === "number" || schema.type === "integer") {
    return (
      <input
        {...shared}
        type="number"
        step={schema.type === "integer" ? 1 : "any"}
        min={schema.minimum}
        max={schema.maximum}
        defaultValue={String(value ?? "")}
        onChange={({ target }) => onChange(target.value ? target.valueAsNumber : empty)}
      />
    );
  }
  if (schema.type !== "string") return <JsonControl {...props} />;

  // Leaving out a field that has a default would bring the default back.
  const cleared = !schema.nullable && (props.required || schema.default !== undefined) ? "" : empty;
  const text = {
    ...shared,
    value: String(value ?? ""),
    onChange: ({ target }: { target: { value: string } }) => onChange(target.value || cleared),
  };
  const example = schema.format === "date-time" ? "2030-01-31T09:00:00Z" : undefined;
  return long && !INPUT_TYPES[schema.format ?? ""] ? (
    <textarea {...text} />
  ) : (
    <input {...text} type={INPUT_TYPES[schema.format ?? ""] ?? "text"} placeholder={example} />
  );
}

function JsonControl({ id, describedBy, required, schema, value, onChange }: ControlProps) {
  const t = useText();
  const [broken, setBroken] = useState(false);
  const takesText = schema.anyOf?.some(({ type }) => type === "string");
  const change = (box: HTMLTextAreaElement) => {
    let parsed: unknown = box.value || undefined;
    let valid = true;
    try {
      if (box.value) parsed = JSON.parse(box.value);
    } catch {
      valid = takesText ?? false;
    }
    box.setCustomValidity(valid ? "" : t.notJson);
    setBroken(!valid);
    onChange(parsed);
  };
  return (
    <>
      <textarea
        id={id}
        className="json"
        aria-describedby={describedBy}
        aria-invalid={broken}
        required={required}
        spellCheck={false}
        placeholder="JSON"
        defaultValue={JSON.stringify(value, null, 2)}
        onChange={({ target }) => change(target)}
      />
      {broken && <p className="small fault">{t.notJson}</p>}
    </>
  );
}
