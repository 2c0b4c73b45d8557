import { Inbox } from "lucide-react";
import { lazy } from "react";
import type { Feature } from "../feature";

export default {
  pages: [
    {
      path: "/inbox",
      title: { en: "Inbox", zh: "收件箱" },
      icon: Inbox,
      view: lazy(() => import("./InboxPage")),
      order: -1,
    },
  ],
} satisfies Feature;
