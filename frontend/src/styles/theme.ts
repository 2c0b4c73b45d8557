import { createSavedStore, useStore } from "../store";

export type Theme = "light" | "dark";

export const theme = createSavedStore<Theme>(
  "theme",
  globalThis.matchMedia?.("(prefers-color-scheme: dark)").matches ? "dark" : "light",
);

export const useTheme = () => useStore(theme);

/** A token's current value, for drawing on a canvas. Draw again when `useTheme()` changes. */
export function tokenColour(name: `--${string}`): string {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}
