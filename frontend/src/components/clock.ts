import { useSyncExternalStore } from "react";
import { createStore } from "../store";

const now = createStore(Date.now());
setInterval(() => now.set(Date.now()), 1000);

/** Something computed from the time. The component draws again only when that changes. */
export function useClock<T extends string | boolean | undefined>(compute: (now: number) => T): T {
  return useSyncExternalStore(now.subscribe, () => compute(now.get()));
}
