// npm run setup [-- --dev | --ui]: install and build, and start nothing.

import { setUp } from "./project.mjs";
import { main } from "./steps.mjs";
import { buildUi } from "./ui.mjs";

await main(() => (process.argv.includes("--ui") ? buildUi() : setUp({ forTests: process.argv.includes("--dev") })));
