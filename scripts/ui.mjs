// The front end's packages, and its build in backend/signoff/ui.

import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { quietly, ROOT, unlessDone } from "./steps.mjs";

export const FRONTEND = join(ROOT, "frontend");

function sources(path) {
  if (!statSync(join(ROOT, path)).isDirectory()) return [path];
  const names = readdirSync(join(ROOT, path)).filter(
    (name) => name !== "node_modules" && !name.startsWith("."),
  );
  return names.sort().flatMap((name) => sources(join(path, name)));
}

export function installUiPackages() {
  const stamp = join(FRONTEND, "node_modules", ".done");
  const inputs = ["frontend/package.json", "frontend/package-lock.json"];
  return unlessDone(stamp, inputs, "Installing the UI's packages...", () =>
    quietly(["npm", "ci", "--include=dev", "--no-audit", "--no-fund"], { cwd: FRONTEND }),
  );
}

export function buildUi() {
  const stamp = join(ROOT, "backend", "signoff", "ui", ".done");
  return unlessDone(stamp, sources("frontend"), "Building the UI...", async () => {
    await installUiPackages();
    await quietly(["npm", "run", "build"], {
      cwd: FRONTEND,
      env: { ...process.env, NODE_ENV: "production" },
    });
  });
}
