import { Workflow } from "lucide-react";
import { defineText, useLanguage } from "../i18n";
import { graphs } from "./registry";

const useText = defineText({ own: "A graph on this server" }, { own: "此服务器上的图" });

/** Gives a graph's name, icon and examples in the chosen language, whether or not a feature describes it. */
export function useGraphInfo() {
  const language = useLanguage();
  const t = useText();
  return (id: string) => {
    const info = graphs.get(id);
    return {
      title: info?.title[language] ?? id,
      summary: info?.summary[language] ?? t.own,
      icon: info?.icon ?? Workflow,
      examples: info?.examples[language] ?? [],
      modelExamples: info?.modelExamples?.[language] ?? [],
    };
  };
}
