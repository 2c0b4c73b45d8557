import { Sparkles } from "lucide-react";
import type { Feature } from "../feature";

const restock = "UPDATE parts SET quantity = quantity + 20 WHERE category = 'fuse'";
const mail =
  'Email depot@example.com with subject "Fuse order" and body "Please send 40 fuse links by Friday."';

export default {
  graphs: {
    assistant: {
      title: { en: "Assistant", zh: "助手" },
      summary: {
        en: "Ask anything, and the right specialists take it on.",
        zh: "随便问，由合适的专家智能体来处理。",
      },
      icon: Sparkles,
      onSampleDatabase: { examples: { en: [restock, "How many fuses are in stock?"], zh: [restock] } },
      examplesByApp: {
        documents: { en: ["How often is transformer oil sampled?"], zh: ["架空线路多久巡视一次？"] },
      },
      examples: { en: [mail, "What is 17% of 2,340?"], zh: [mail, "计算 2340 * 17 / 100"] },
    },
  },
} satisfies Feature;
