import { Workflow } from "lucide-react";
import { useMe } from "../api/queries";
import { defineText, useLanguage } from "../i18n";
import { graphs } from "./registry";

const useText = defineText({ own: "A graph on this server" }, { own: "此服务器上的图" });

/** Gives a graph's name, icon and examples in the chosen language, whether or not a feature describes it. */
export function useGraphInfo() {
  const language = useLanguage();
  const t = useText();
  const { apps } = useMe();
  return (id: string) => {
    const info = graphs.get(id);
    const ofApps = apps.flatMap((app) => info?.examplesByApp?.[app]?.[language] ?? []);
    return {
      title: info?.title[language] ?? id,
      summary: info?.summary[language] ?? t.own,
      icon: info?.icon ?? Workflow,
      examples: [...ofApps, ...(info?.examples[language] ?? [])],
      modelExamples: info?.modelExamples?.[language] ?? [],
    };
  };
}
