import { Database } from "lucide-react";
import type { Feature } from "../../feature";
import { ApprovalDialog } from "./ApprovalDialog";
import { AttachScript, ChooseDatabase } from "./ComposerTools";
import { TableResult } from "./TableResult";
import { UndoButton } from "./UndoButton";

const examples = [
  "SELECT name, warehouse, quantity, reorder_level FROM parts WHERE quantity < reorder_level",
  "UPDATE parts SET quantity = quantity + 20 WHERE category = 'fuse'",
  "DELETE FROM work_orders WHERE status = 'cancelled'",
];

export default {
  dialogs: {
    approval: {
      title: { en: "Database change", zh: "数据库变更" },
      icon: Database,
      view: ApprovalDialog,
      followUp: UndoButton,
    },
  },
  composerTools: [
    { graphs: ["sql", "assistant"], needsApp: "database", view: AttachScript },
    { graphs: ["sql", "report"], needsApp: "database", view: ChooseDatabase },
  ],
  results: [
    {
      // A result with `highlight` points at the network, and the grid feature draws its table.
      matches: (result) =>
        Array.isArray(result.columns) && Array.isArray(result.rows) && !("highlight" in result),
      view: TableResult,
      order: 10,
    },
  ],
  graphs: {
    sql: {
      title: { en: "Database", zh: "数据库" },
      summary: {
        en: "Reads run at once. A change is previewed row by row, and waits for your approval.",
        zh: "查询立即执行；变更会先逐行预览，经你批准后才执行。",
      },
      icon: Database,
      examples: { en: ["What tables are there?"], zh: ["有哪些表？"] },
      onSampleDatabase: {
        examples: { en: examples, zh: examples },
        modelExamples: { en: ["Which five parts cost the most?"], zh: ["单价最高的五种备件是什么？"] },
      },
    },
  },
} satisfies Feature;
