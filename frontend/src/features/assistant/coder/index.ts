import { SquareCode } from "lucide-react";
import type { Feature } from "../../feature";
import { CodeDownload } from "./CodeDownload";

const examples = [
  "def load_factor(average, peak):\n    return average / peak",
  '{"feeder": "F12", "limit_amps": 400}',
];

export default {
  results: [
    {
      matches: ({ code, filename }) => typeof code === "string" && typeof filename === "string",
      view: CodeDownload,
    },
  ],
  graphs: {
    coder: {
      title: { en: "Coder", zh: "代码" },
      summary: {
        en: "Drafts code or takes yours, and checks its syntax. It never runs it.",
        zh: "起草代码或接收你粘贴的代码，并检查语法，绝不运行。",
      },
      icon: SquareCode,
      examples: { en: examples, zh: examples },
      modelExamples: {
        en: ["Write a Python function that converts kW to amps"],
        zh: ["写一个把千瓦换算成安培的 Python 函数"],
      },
    },
  },
} satisfies Feature;
