// Running programs, and skipping steps whose inputs have not changed.

import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));

const children = new Set();
let stopping = false;

export const wasStopped = () => stopping;

// Ctrl-C arrives from the terminal and again from npm. Programs take a second SIGINT as "stop
// without tidying up", so ours get one SIGTERM instead.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(signal, () => {
    if (!stopping) for (const child of children) child.kill("SIGTERM");
    stopping = true;
  });
}

function finished([program, ...args], options) {
  if (stopping) throw new Error("Stopped.");
  const shell = program === "npm" && process.platform === "win32";
  const child = spawn(program, args, { cwd: ROOT, shell, ...options });
  children.add(child);
  let output = "";
  child.stdout?.on("data", (text) => (output += text));
  child.stderr?.on("data", (text) => (output += text));
  return new Promise((resolve) => {
    child.on("error", (error) => resolve({ status: 1, output: error.message }));
    child.on("close", (status) => resolve({ status: status ?? 1, output }));
  }).finally(() => children.delete(child));
}

/** Gives the program's output, which is shown only if it fails. */
export async function quietly(command, options) {
  const { status, output } = await finished(command, { stdio: ["ignore", "pipe", "pipe"], ...options });
  if (status !== 0)
    throw new Error(stopping ? "Stopped." : `${output.trim()}\n\nFailed: ${command.join(" ")}`);
  return output;
}

/** Lends the program this terminal, and gives its exit status. */
export async function openly(command, options) {
  const { status, output } = await finished(command, { stdio: "inherit", ...options });
  if (output) throw new Error(output);
  return status;
}

/** Does `work` unless the file `stamp` says that it was done for these very `files`. */
export async function unlessDone(stamp, files, notice, work) {
  const hash = createHash("sha256").update(ROOT);
  for (const file of files) hash.update(file).update(readFileSync(join(ROOT, file)));
  const digest = hash.digest("hex");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  console.error(notice);
  rmSync(stamp, { force: true });
  await work();
  writeFileSync(stamp, digest);
}

/** Runs a script's body. A failure is shown as its message alone. */
export async function main(body) {
  try {
    if (Number.parseInt(process.versions.node) < 20) {
      throw new Error(`Signoff needs Node 20 or newer. This is ${process.version}.`);
    }
    process.exitCode = (await body()) ?? 0;
  } catch (error) {
    console.error(error.message);
    process.exitCode = 1;
  }
}
