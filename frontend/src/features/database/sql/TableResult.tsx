import { DataTable } from "../../../components/DataTable";
import { Badge } from "../../../components/Feedback";
import type { ResultProps } from "../../feature";
import { useText } from "./text";

export interface Table {
  columns: string[];
  rows: unknown[][];
  truncated?: boolean;
}

export function TableResult({ result, traceId }: ResultProps<Table>) {
  const t = useText();
  const note = result.truncated && <Badge tone="warn">{t.truncated}</Badge>;
  return (
    <DataTable
      columns={result.columns}
      rows={result.rows}
      name={`result-${traceId.slice(0, 8)}`}
      note={note}
    />
  );
}
