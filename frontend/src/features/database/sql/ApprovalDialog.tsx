import { lazy, useState } from "react";
import type { SqlApproval } from "../../../api/types.gen";
import { Code } from "../../../components/Code";
import { DiffView } from "../../../components/DiffView";
import { Badge, Banner, Boundary } from "../../../components/Feedback";
import { DecisionFooter } from "../../../components/Footers";
import type { DialogProps } from "../../feature";
import { refusedEdit } from "../../questions/ActionDialog";
import { RowChanges } from "./RowChanges";
import { useText } from "./text";
import "./sql.css";

const Editor = lazy(() => import("../../../components/Editor"));

const RISK_TONES = { low: "ok", medium: "warn", high: "danger" } as const;

function Consequences({ preview }: Pick<SqlApproval, "preview">) {
  const t = useText();
  return (
    <>
      <RowChanges preview={preview} />
      {preview.side_effects.length > 0 && (
        <Banner tone="warn" title={t.alsoChanges}>
          {preview.side_effects.map(({ kind, name, table, rows }, index) => (
            <p key={index}>
              {t.effects[kind] ?? kind} <code>{name}</code>
              {table && `: ${t.rowsIn(rows, table)}`}
            </p>
          ))}
        </Banner>
      )}
      {preview.notes.length > 0 && (
        <Banner>
          {preview.notes.map((note) => (
            <p key={note}>{note}</p>
          ))}
        </Banner>
      )}
    </>
  );
}

export function ApprovalDialog(props: DialogProps<SqlApproval>) {
  const t = useText();
  const { sql, risk_level, preview } = props.question;
  const refused = refusedEdit(props.received)?.sql;
  const [draft, setDraft] = useState(typeof refused === "string" ? refused : undefined);
  const changed = draft?.trim() && draft.trim() !== sql.trim();
  const editing = {
    active: draft !== undefined,
    setActive: (active: boolean) => setDraft(active ? sql : undefined),
    edited: changed ? { sql: draft } : undefined,
  };
  return (
    <div className="stack">
      {draft !== undefined && !props.readOnly ? (
        <>
          <Boundary>
            <Editor initial={draft} onChange={setDraft} label={t.statement} language="sql" />
          </Boundary>
          {changed && <DiffView code before={sql} after={draft} />}
        </>
      ) : (
        <>
          <div className="row">
            <Badge tone={RISK_TONES[risk_level]}>{t.risk[risk_level]}</Badge>
            <Badge>{t.changes(preview.rows_changed)}</Badge>
          </div>
          <Code code={sql} language="sql" />
          <Consequences preview={preview} />
        </>
      )}
      <DecisionFooter {...props} editing={editing} />
    </div>
  );
}
