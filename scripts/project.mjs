// All that a fresh clone needs before it can run.

import { setUpPython } from "./python.mjs";
import { buildUi } from "./ui.mjs";

export async function setUp(environment = "app") {
  // Both run to their end, so that neither is left half done by the other's failure.
  const failed = (await Promise.allSettled([setUpPython(environment), buildUi()])).find(
    (step) => step.reason,
  );
  if (failed) throw failed.reason;
}
