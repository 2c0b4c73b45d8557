// The Python environments.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { quietly, ROOT, unlessDone } from "./steps.mjs";

const WINDOWS = process.platform === "win32";
const CANDIDATES = ["python3", "python", "python3.13", "python3.12", "python3.11", "python3.14", "py"];

const ENVIRONMENTS = {
  app: { folder: ".venv", minor: 11, requirements: "requirements.txt" },
  dev: { folder: ".venv", minor: 11, requirements: "requirements-dev.txt", what: "the test tools" },
  aegra: { folder: ".venv-aegra", minor: 12, requirements: "requirements.txt", more: ["-e", ".[aegra]"] },
};

// uv reads none of pip's settings by itself.
const UV_NAMES = {
  "index-url": "UV_DEFAULT_INDEX",
  "extra-index-url": "UV_EXTRA_INDEX_URL",
  "trusted-host": "UV_INSECURE_HOST",
  cert: "SSL_CERT_FILE",
  proxy: "ALL_PROXY",
};

export const inVenv = (program, folder = ".venv") => join(ROOT, folder, WINDOWS ? "Scripts" : "bin", program);
export const activated = () => ({ ...process.env, PATH: inVenv("") + delimiter + process.env.PATH });

const succeeds = (command) =>
  quietly(command).then(
    () => true,
    () => false,
  );
const pip = (folder, ...args) => [
  inVenv("python", folder),
  "-m",
  "pip",
  "--disable-pip-version-check",
  ...args,
];

async function makeVenv({ folder, minor }) {
  for (const python of CANDIDATES) {
    if (await succeeds([python, "-c", `import sys; sys.exit(sys.version_info < (3, ${minor}))`])) {
      console.error(`Making ${folder}...`);
      return quietly([python, "-m", "venv", "--clear", folder]);
    }
  }
  throw new Error(
    `This needs Python 3.${minor} or newer, and none is on the PATH. See https://www.python.org/downloads/`,
  );
}

async function pipSettings(folder) {
  const listed = await quietly(pip(folder, "config", "list"));
  // Later sections win, as they do in pip.
  const sections = ["global", "install", ":env:"];
  const entries = sections.flatMap((section) => [
    ...listed.matchAll(RegExp(`^${section}\\.(.+?)='(.*)'`, "gm")),
  ]);
  return Object.fromEntries(entries.map(([, name, value]) => [name, value.replaceAll("\\n", " ").trim()]));
}

/** uv installs in seconds what takes pip minutes. pip takes over where uv cannot. */
async function install({ folder, requirements, more = [] }) {
  const settings = await pipSettings(folder);
  const env = {
    ...process.env,
    SIGNOFF_SKIP_UI_BUILD: "1", // It is being built beside this.
    UV_INDEX_STRATEGY: "unsafe-best-match", // pip's own way with several indexes
  };
  for (const [name, variable] of Object.entries(UV_NAMES))
    if (settings[name]) env[variable] ??= settings[name];
  const wanted = ["install", "-r", requirements, ...more];
  const withUv = async () => {
    if (!existsSync(inVenv("uv", folder))) await quietly(pip(folder, "install", "uv"));
    await quietly([inVenv("uv", folder), "pip", ...wanted, "--python", join(ROOT, folder)], { env });
  };
  const withPip = () => quietly(pip(folder, ...wanted), { env });
  await (settings["no-index"] ? withPip() : withUv().catch(withPip));
}

export async function setUpPython(name) {
  if (name === "dev") await setUpPython("app");
  const environment = ENVIRONMENTS[name];
  // The Python that made the environment may be gone.
  if (!(await succeeds([inVenv("python", environment.folder), "-c", "import pip"])))
    await makeVenv(environment);
  const stamp = join(ROOT, environment.folder, `.done-${name}`);
  const inputs = ["pyproject.toml", environment.requirements];
  await unlessDone(stamp, inputs, `Installing ${environment.what ?? "Python packages"}...`, () =>
    install(environment),
  );
}
