import { count, defineText } from "../../../i18n";

export const useText = defineText(
  {
    risk: { low: "Low risk", medium: "Medium risk", high: "High risk" },
    changes: (n: number) => `${count(n, "row")} affected`,
    statement: "SQL statement",
    preview: "Rows before and after",
    sample: (shown: number, total: number) => `first ${shown} of ${total.toLocaleString("en")}`,
    alsoChanges: "This also sets off",
    effects: { cascade: "Cascade", trigger: "Trigger" } as Record<string, string>,
    rowsIn: (n: number | null | undefined, table: string) =>
      n == null ? table : `${count(n, "row")} in ${table}`,
    change: "Change",
    added: "added",
    removed: "removed",
    updated: "updated",
    truncated: "Cut off at the row limit",
  },
  {
    risk: { low: "低风险", medium: "中风险", high: "高风险" },
    changes: (n) => `影响 ${n.toLocaleString("zh")} 行`,
    statement: "SQL 语句",
    preview: "变更前后的行",
    sample: (shown, total) => `前 ${shown} 行，共 ${total.toLocaleString("zh")} 行`,
    alsoChanges: "还会连带触发",
    effects: { cascade: "级联", trigger: "触发器" },
    rowsIn: (n, table) => (n == null ? table : `${table} 中的 ${n.toLocaleString("zh")} 行`),
    change: "变更",
    added: "新增",
    removed: "删除",
    updated: "修改",
    truncated: "已按行数上限截断",
  },
);
