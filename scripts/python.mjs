// The Python environment in .venv.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { quietly, ROOT, unlessDone } from "./steps.mjs";

const VENV = join(ROOT, ".venv");
const PROGRAMS = join(VENV, process.platform === "win32" ? "Scripts" : "bin");
const CANDIDATES = ["python3", "python", "python3.13", "python3.12", "python3.11", "python3.14", "py"];
const NEW_ENOUGH = "import sys; sys.exit(sys.version_info < (3, 11))";

// uv reads none of pip's settings by itself.
const UV_NAMES = {
  "index-url": "UV_DEFAULT_INDEX",
  "extra-index-url": "UV_EXTRA_INDEX_URL",
  "trusted-host": "UV_INSECURE_HOST",
  cert: "SSL_CERT_FILE",
  proxy: "ALL_PROXY",
};

export const inVenv = (program) => join(PROGRAMS, program);
export const activated = () => ({ ...process.env, PATH: PROGRAMS + delimiter + process.env.PATH });

const succeeds = (command) => quietly(command).then(() => true, () => false);
const pip = (...args) => quietly([inVenv("python"), "-m", "pip", "--disable-pip-version-check", ...args]);

async function makeVenv() {
  for (const python of CANDIDATES) {
    if (await succeeds([python, "-c", NEW_ENOUGH])) return quietly([python, "-m", "venv", "--clear", VENV]);
  }
  throw new Error("Signoff needs Python 3.11 or newer, and none is on the PATH. See https://www.python.org/downloads/");
}

async function pipSettings() {
  const listed = await pip("config", "list");
  // Later sections win, as they do in pip.
  const sections = ["global", "install", ":env:"];
  const entries = sections.flatMap((section) => [...listed.matchAll(RegExp(`^${section}\\.(.+?)='(.*)'`, "gm"))]);
  return Object.fromEntries(entries.map(([, name, value]) => [name, value.replaceAll("\\n", " ").trim()]));
}

/** uv installs in seconds what takes pip minutes. pip takes over where uv cannot. */
async function install(requirements) {
  // The build hook would build the UI, which is being built beside this.
  process.env.SIGNOFF_SKIP_UI_BUILD = "1";
  const settings = await pipSettings();
  const env = { ...process.env, UV_INDEX_STRATEGY: "unsafe-best-match" }; // pip's own way with several indexes
  for (const [name, variable] of Object.entries(UV_NAMES)) if (settings[name]) env[variable] ??= settings[name];
  const quickly = async () => {
    if (!existsSync(inVenv("uv"))) await pip("install", "uv");
    await quietly([inVenv("uv"), "pip", "install", "--python", VENV, "-r", requirements], { env });
  };
  const slowly = () => pip("install", "-r", requirements);
  await (settings["no-index"] ? slowly() : quickly().catch(slowly));
  delete process.env.SIGNOFF_SKIP_UI_BUILD;
}

export async function setUpPython({ forTests = false } = {}) {
  const requirements = forTests ? "requirements-dev.txt" : "requirements.txt";
  const stamp = join(VENV, `${requirements}.done`);
  const inputs = ["pyproject.toml", "requirements.txt", requirements];
  // The Python that made the environment may be gone.
  if (!(await succeeds([inVenv("python"), "-c", "import pip"]))) await makeVenv();
  await unlessDone(stamp, inputs, "Installing Python packages...", () => install(requirements));
}
