import { useState } from "react";
import { Fields } from "../../components/Fields";
import { AnswerForm } from "../../components/Footers";
import type { DialogProps } from "../feature";
import { ActionDialog, MiddlewareDialog } from "./ActionDialog";
import { SchemaField } from "./SchemaField";
import type { Schema } from "./schema";
import { useText } from "./text";
import { FormDialog } from "./valueDialogs";

type Payload = Record<string, unknown>;

const ENVELOPE = [
  "kind",
  "question",
  "request_id",
  "trace_id",
  "expires_at",
  "expected_format",
  "replaces",
  "action_requests",
  "review_configs",
];

/** What a question carries beyond the keys that all of them have. */
export const particulars = (question: Payload) =>
  Object.fromEntries(Object.entries(question).filter(([key]) => !ENVELOPE.includes(key)));

/** Answers a question of a kind that no feature draws, from whatever it does carry. */
export function FallbackDialog(props: DialogProps<Payload>) {
  const { question } = props;
  const context = particulars(question);
  const details = Object.keys(context).length > 0 && (
    <div className="context">
      <Fields value={context} />
    </div>
  );
  if (Array.isArray(question.action_requests)) {
    const Decision = question.request_id ? ActionDialog : MiddlewareDialog;
    return (
      <div className="stack">
        {details}
        <Decision {...props} />
      </div>
    );
  }
  if (question.expected_format) {
    return (
      <FormDialog {...props} question={{ expected_format: question.expected_format as Schema, context }} />
    );
  }
  return (
    <div className="stack">
      {details}
      <FreeAnswer {...props} />
    </div>
  );
}

function FreeAnswer(props: DialogProps<Payload>) {
  const t = useText();
  const [asJson, setAsJson] = useState(false);
  const [value, setValue] = useState<unknown>();
  const schema = asJson ? {} : { type: "string", format: "textarea" };
  const toggle = (
    <label className="row">
      <input
        type="checkbox"
        checked={asJson}
        onChange={() => {
          setAsJson(!asJson);
          setValue(undefined);
        }}
      />
      {t.asJson}
    </label>
  );
  if (props.readOnly) return null;
  return (
    <AnswerForm {...props} note={toggle} onSubmit={() => props.answer(value)}>
      <SchemaField
        required
        schema={schema}
        root={schema}
        label={t.answer}
        value={value}
        onChange={setValue}
      />
    </AnswerForm>
  );
}
