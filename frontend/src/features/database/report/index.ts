import { ChartColumn } from "lucide-react";
import { lazy } from "react";
import type { Feature } from "../../feature";
import { ReportText } from "./ReportText";

export default {
  results: [
    { matches: ({ chart, sql }) => Boolean(chart && sql), view: ReportText, replacesText: true, order: 5 },
    {
      matches: ({ chart, rows }) => Boolean(chart) && Array.isArray(rows) && rows.length > 0,
      view: lazy(() => import("./Charts")),
    },
  ],
  graphs: {
    report: {
      title: { en: "Reports", zh: "报表" },
      summary: {
        en: "A chart, a table and a CSV from your database. It asks only for what you left out.",
        zh: "从数据库生成图表、表格和 CSV，只追问你没说明的部分。",
      },
      icon: ChartColumn,
      examples: { en: ["Make a report"], zh: ["生成一份报表"] },
      onSampleDatabase: {
        examples: {
          en: [
            "Outages: count by month and cause, last 12 months",
            "Total cost of work orders by priority, all time",
          ],
          zh: ["按月统计最近 12 个月的 outages 数量"],
        },
      },
    },
  },
} satisfies Feature;
