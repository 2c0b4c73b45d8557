import { Workflow } from "lucide-react";
import { useMe } from "../api/queries";
import { defineText, useLanguage } from "../i18n";
import { useDatabases } from "./database/api";
import { graphs } from "./registry";

const useText = defineText({ own: "A graph on this server" }, { own: "此服务器上的图" });

/** Gives a graph's name, icon and examples in the chosen language, whether or not a feature describes it. */
export function useGraphInfo() {
  const language = useLanguage();
  const t = useText();
  const { apps } = useMe();
  const isSample = useDatabases()?.is_sample;
  return (id: string) => {
    const info = graphs.get(id);
    const ofApps = apps.flatMap((app) => info?.examplesByApp?.[app]?.[language] ?? []);
    const onSample = isSample ? info?.onSampleDatabase : undefined;
    return {
      title: info?.title[language] ?? id,
      summary: info?.summary[language] ?? t.own,
      icon: info?.icon ?? Workflow,
      examples: [...(onSample?.examples[language] ?? []), ...ofApps, ...(info?.examples[language] ?? [])],
      modelExamples: [info, onSample].flatMap((each) => each?.modelExamples?.[language] ?? []),
    };
  };
}
