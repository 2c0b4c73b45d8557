import { ScrollText } from "lucide-react";
import { lazy } from "react";
import type { Feature } from "../feature";

export default {
  pages: [
    {
      path: "/audit",
      title: { en: "Audit", zh: "审计" },
      icon: ScrollText,
      view: lazy(() => import("./AuditPage")),
      order: 10,
    },
  ],
} satisfies Feature;
