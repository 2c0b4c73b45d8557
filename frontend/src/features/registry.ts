import { useMe } from "../api/queries";
import type { Dialog, Feature, GraphInfo } from "./feature";

const features = Object.values(
  import.meta.glob<Feature>("./**/index.ts", { eager: true, import: "default" }),
);

const inOrder = <T extends { order?: number }>(items: T[]) =>
  items.toSorted((a, b) => (a.order ?? 0) - (b.order ?? 0));

export const dialogs = new Map<string, Dialog>(features.flatMap((f) => Object.entries(f.dialogs ?? {})));
export const graphs = new Map<string, GraphInfo>(features.flatMap((f) => Object.entries(f.graphs ?? {})));
export const resultViews = inOrder(features.flatMap((f) => f.results ?? []));
const pages = inOrder(features.flatMap((f) => f.pages ?? []));
const composerTools = features.flatMap((f) => f.composerTools ?? []);

function useServed<T extends { needsApp?: string }>(items: T[]) {
  const { apps } = useMe();
  return items.filter(({ needsApp }) => !needsApp || apps.includes(needsApp));
}

export const usePages = () => useServed(pages);
export const useComposerTools = () => useServed(composerTools);
