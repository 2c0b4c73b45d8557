// All that a fresh clone needs before it can run.

import { setUpPython } from "./python.mjs";
import { buildUi } from "./ui.mjs";

export async function setUp(options) {
  // Both run to their end, so that neither is left half done by the other's failure.
  const failed = (await Promise.allSettled([setUpPython(options), buildUi()])).find((step) => step.reason);
  if (failed) throw failed.reason;
}
