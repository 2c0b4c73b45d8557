import { DataTable } from "../../../components/DataTable";
import { Badge } from "../../../components/Feedback";
import type { ResultProps } from "../../feature";
import { useText } from "./text";

export interface Table {
  columns: string[];
  rows: unknown[][];
  truncated?: boolean;
  /** The tables of the queries before the last one. */
  earlier?: Table[];
}

export function TableResult({ result, traceId }: ResultProps<Table>) {
  const t = useText();
  return [...(result.earlier ?? []), result].map(({ columns, rows, truncated }, index) => (
    <DataTable
      key={index}
      columns={columns}
      rows={rows}
      name={`result-${traceId.slice(0, 8)}${result.earlier ? `-${index + 1}` : ""}`}
      note={truncated && <Badge tone="warn">{t.truncated}</Badge>}
    />
  ));
}
