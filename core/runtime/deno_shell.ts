/**
 * Deno needs unscoped permissions to make links, send signals and read `/proc`. These functions
 * have a shell do that, which needs only permission to run `sh`.
 */
import { linkKind } from "../platform.ts";
import { quote } from "../shell/quote.ts";
import { join, relative } from "../std/path.ts";
import { decode } from "../text.ts";
import { unlessAbsent } from "./absent.ts";
import { showsRunning } from "./proc.ts";
import type { Runtime } from "./runtime.ts";

type Links = Parameters<Runtime["makeLinks"]>[0];
type Copying = Parameters<Runtime["makeLinks"]>[1];

/** How many links one shell takes, which keeps its arguments below every system's limit. */
const BATCH = { copied: 500, made: 100 };
const COPY = `from=$1 to=$2; shift 2; unset TAR_OPTIONS
tar -C "$from" --no-recursion -cf - "$@" | tar -C "$to" -xPf -`;

/** Querying first avoids a prompt for a permission that the shell can do without. */
export function isGranted(name: "read" | "write" | "run", path?: string): boolean {
  const descriptor = { name, path } as Deno.PermissionDescriptor;
  return Deno.permissions.querySync(descriptor).state === "granted";
}

function shell(script: string, ...args: string[]): Deno.CommandOutput {
  return new Deno.Command("sh", { args: ["-c", script, "sh", ...args], stdin: "null" })
    .outputSync();
}

function batches<T>(items: readonly T[], size: number): T[][] {
  const count = Math.ceil(items.length / size);
  return Array.from({ length: count }, (_, index) => items.slice(index * size, (index + 1) * size));
}

export function kill(pid: number, signal: "SIGTERM" | "SIGKILL" | 0): boolean {
  if (!isGranted("run")) {
    return shell(`kill -s ${signal === 0 ? 0 : signal.slice(3)} -- ${pid}`).success;
  }
  try {
    Deno.kill(pid, signal as Deno.Signal);
    return true;
  } catch {
    return false;
  }
}

/** Runs a command that reads `/proc`. It fails if `/proc` lists the processes of another namespace. */
function readProc(command: string): { success: boolean; text: string } {
  if (Deno.build.os !== "linux") return { success: false, text: "" };
  const { success, stdout } = shell(`[ /proc/self -ef /proc/$$ ] && exec ${command}`);
  return { success, text: decode(stdout) };
}

export function hasOpen(pid: number, name: string): boolean | undefined {
  const { success, text } = readProc(`ls -ln /proc/${pid}/fd`);
  if (text.includes(`/${name}`)) return true;
  return success ? false : undefined;
}

/** Git's bash has process ids of its own, so Windows is asked. Wine answers in UTF-16. */
function isListed(pid: number): boolean {
  const args = ["/fi", `PID eq ${pid}`, "/fo", "csv", "/nh"];
  const { stdout } = new Deno.Command("tasklist", { args, stdin: "null" }).outputSync();
  return decode(stdout).replaceAll("\0", "").includes(`","${pid}","`);
}

export function isRunning(pid: number, since: number): boolean {
  if (Deno.build.os === "windows" && !isGranted("run")) return isListed(pid);
  if (!kill(pid, 0)) return false;
  const { success, text } = readProc(`cat /proc/uptime /proc/${pid}/stat`);
  return !success || showsRunning(text.slice(text.indexOf("\n") + 1), text, since);
}

export function makeLinks(links: Links, copying?: Copying): void {
  const windows = Deno.build.os === "windows";
  // The shell must not write where Deno may not. For such a path, let Deno throw its own error.
  const byShell = !windows && !(isGranted("read") && isGranted("write")) &&
    links.every(({ path }) => isGranted("write", path));
  if (byShell) return makeByShell(links, copying);
  for (const { path, target, toFolder = false } of links) {
    const type = linkKind(windows ? "windows" : "linux", target, toFolder);
    Deno.symlinkSync(target, path, type && { type });
  }
}

function makeByShell(links: Links, copying: Copying): void {
  // `ln` would make its link inside a folder that is in the way, and `tar` would replace a file.
  throwIfExists(links);
  for (const batch of batches(copying ? copyExistingLinks(links, copying) : links, BATCH.made)) {
    const { success, stderr } = shell(
      batch.map(({ path, target }) => `ln -sn -- ${quote(target)} ${quote(path)}`).join(" && "),
    );
    if (success) continue;
    if (batch.length === 1) throwIfExists(batch);
    throw new Error(decode(stderr).trim());
  }
}

function throwIfExists(links: Links): void {
  const taken = links.find(({ path }) => unlessAbsent(() => Deno.lstatSync(path)));
  if (taken) throw Object.assign(new Error(`${taken.path} exists`), { code: "EEXIST" });
}

/** Copies the links that also exist in `from`, which saves a process for each. Returns the others. */
function copyExistingLinks(links: Links, { from, to }: NonNullable<Copying>): Links {
  const targetAt = (path: string) =>
    unlessAbsent(() => Deno.lstatSync(path).isSymlink ? Deno.readLinkSync(path) : undefined);
  const names = links.flatMap(({ path, target }) => {
    const name = relative(to, path);
    // GNU tar reads a backslash in a name as an escape.
    return !name.includes("\\") && targetAt(join(from, name)) === target ? `./${name}` : [];
  });
  for (const batch of batches(names, BATCH.copied)) shell(COPY, from, to, ...batch);
  // A link that changed during the copy, or was not copied, must be created again.
  const rest = links.filter(({ path, target }) => targetAt(path) !== target);
  for (const { path } of rest) unlessAbsent(() => Deno.removeSync(path));
  return rest;
}
