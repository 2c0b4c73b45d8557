// npm start [-- ARGS]

import { resolve } from "node:path";
import { setUp } from "./project.mjs";
import { inVenv } from "./python.mjs";
import { main, openly, wasStopped } from "./steps.mjs";

const PATH_SETTING = /^SIGNOFF_(HOME|PROMPTS|DATABASE|GRID|MAINTENANCE|LAYERS|ALERTS|DOCUMENTS)$/;

// npm moves to the project's folder, where `.env` is. A path typed with the command means one from
// the folder where it was typed.
function asTyped(value) {
  const [, scheme = "", path] = value.match(/^(sqlite:\/\/\/)?(.*)$/s);
  return /^$|^~|^file:|:\/\//.test(path) ? value : scheme + resolve(process.env.INIT_CWD ?? ".", path);
}

await main(async () => {
  await setUp();
  const env = { ...process.env };
  for (const name of Object.keys(env)) if (PATH_SETTING.test(name)) env[name] = asTyped(env[name]);
  const args = process.argv.slice(2).flatMap((arg) => arg.match(/^(--config)=(.*)$/)?.slice(1) ?? arg);
  const located = args.map((arg, index) => (args[index - 1] === "--config" ? asTyped(arg) : arg));
  const status = await openly([inVenv("signoff"), "serve", ...located], { env });
  return wasStopped() ? 0 : status;
});
