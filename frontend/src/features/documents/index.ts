import { BookOpenText, Files, PenLine } from "lucide-react";
import { lazy } from "react";
import type { Feature } from "../feature";

export default {
  results: [
    {
      matches: (result) => typeof result.report === "string" && Array.isArray(result.sources),
      view: lazy(() => import("./ReportView")),
      replacesText: true,
    },
  ],
  pages: [
    {
      path: "/documents",
      title: { en: "Documents", zh: "文档" },
      icon: Files,
      view: lazy(() => import("./DocumentsPage")),
      needsApp: "documents",
    },
  ],
  composerTools: [
    {
      graphs: ["assistant", "research", "writer"],
      needsApp: "documents",
      view: lazy(() => import("./ComposerUpload")),
    },
  ],
  graphs: {
    research: {
      title: { en: "Research", zh: "调研" },
      summary: {
        en: "Answers from your documents, with every quote checked against its source.",
        zh: "根据团队文档作答，每条引文都与来源核对。",
      },
      icon: BookOpenText,
      examples: {
        en: [
          "How often is transformer oil sampled?",
          "Who may sign a switching order?",
          "In what order is power restored after a storm?",
        ],
        zh: ["架空线路多久巡视一次？", "危急缺陷应在多长时间内消除？", "交接班时应说明哪些内容？"],
      },
      modelExamples: {
        en: ["Research how we prepare for a storm: crews, spare parts and telling customers."],
        zh: ["调研我们对线路巡视、缺陷处理和交接班的要求。"],
      },
    },
    writer: {
      title: { en: "Writer", zh: "写作" },
      summary: {
        en: "Plans, writes and proofreads a text for you to edit. Needs a model.",
        zh: "列提纲、撰写并校对，最后由你定稿。需要模型。",
      },
      icon: PenLine,
      examples: { en: [], zh: [] },
      modelExamples: {
        en: [
          "Write a friendly notice to customers about a planned outage, citing our documents.",
          "Write a formal welcome letter for new dispatchers.",
        ],
        zh: ["根据我们的文档，写一份简明的线路巡视须知。", "用正式的语气写一封给新调度员的欢迎信。"],
      },
    },
  },
} satisfies Feature;
