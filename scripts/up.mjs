// npm run up [-- ARGS]: the production stack in Docker, by `langgraph up`.

import { randomBytes } from "node:crypto";
import { appendFileSync, chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { inVenv, setUpPython } from "./python.mjs";
import { main, openly, quietly, ROOT, wasStopped } from "./steps.mjs";

const ENV_FILE = join(ROOT, ".env");
const KEYS = ["LANGGRAPH_CLOUD_LICENSE_KEY", "LANGSMITH_API_KEY"];
// Compose fills the password in, which keeps it off the command line.
const POSTGRES_URI =
  "postgres://signoff:${SIGNOFF_POSTGRES_PASSWORD}@signoff-postgres:5432/signoff?sslmode=disable";

// The container gets `.env` and nothing of this shell's environment.
const isInEnvFile = (name) =>
  existsSync(ENV_FILE) &&
  RegExp(`^\\s*(export\\s+)?${name}\\s*=[ \\t]*["']?[^\\s"'#]`, "m").test(readFileSync(ENV_FILE, "utf8"));

function addSecret(name) {
  if (isInEnvFile(name)) return;
  chmodSync(ENV_FILE, 0o600);
  appendFileSync(ENV_FILE, `\n${name}=${process.env[name] || randomBytes(24).toString("hex")}\n`);
  console.error(`Added ${name} to .env.`);
}

await main(async () => {
  await quietly(["docker", "info"]).catch(() => {
    throw new Error("This needs a running Docker engine. `npm start` needs none.");
  });
  if (!KEYS.some(isInEnvFile)) {
    throw new Error(
      `LangGraph's image needs ${KEYS.join(" or ")} in .env. Aegra needs no key: see docs/deploy.md.`,
    );
  }
  await setUpPython("app");
  addSecret("SIGNOFF_TOKEN");
  addSecret("SIGNOFF_POSTGRES_PASSWORD");
  console.error("Log in at http://127.0.0.1:2024/#token=TOKEN, with the SIGNOFF_TOKEN that is in .env.");
  const stack = ["--docker-compose", join("deploy", "compose.yml"), "--postgres-uri", POSTGRES_URI];
  const env = { LANGGRAPH_CLI_NO_ANALYTICS: "1", ...process.env };
  const status = await openly(
    [inVenv("langgraph"), "up", "--port", "2024", ...stack, ...process.argv.slice(2)],
    { env },
  );
  return wasStopped() ? 0 : status;
});
