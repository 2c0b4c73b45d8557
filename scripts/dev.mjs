// npm run dev [-- ARGS]: LangGraph's own development server, which reloads graphs as they are edited.

import { setUp } from "./project.mjs";
import { inVenv } from "./python.mjs";
import { main, openly, wasStopped } from "./steps.mjs";

await main(async () => {
  await setUp();
  const env = { LANGGRAPH_CLI_NO_ANALYTICS: "1", LANGGRAPH_NO_VERSION_CHECK: "true", ...process.env };
  const status = await openly([inVenv("langgraph"), "dev", "--no-browser", ...process.argv.slice(2)], {
    env,
  });
  return wasStopped() ? 0 : status;
});
