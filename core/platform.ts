/** Where the operating systems differ, as pure decisions that can be tested on any of them. */
import type { Os } from "./runtime/runtime.ts";
import { encode } from "./text.ts";

type Variables = (name: string) => string | undefined;

/** The variable that names the user's home folder. */
export function homeVariable(os: Os): string {
  return os === "windows" ? "USERPROFILE" : "HOME";
}

/** Where Windows installs programs. */
export function programFiles(env: Variables): string {
  return env("ProgramFiles") ?? "C:\\Program Files";
}

/** The library through which Weir makes job objects on Windows. */
export function kernel32Path(env: Variables): string {
  return `${env("SystemRoot") ?? "C:\\Windows"}\\System32\\kernel32.dll`;
}

/** The files that a bare program name may mean, in order. */
export function programCandidates(os: Os, name: string, env: Variables): string[] {
  const windows = os === "windows";
  // Only a real executable starts without a shell, so .bat and .cmd files do not count.
  const file = windows && !/\.(exe|com)$/i.test(name) ? `${name}.exe` : name;
  if ((windows ? /[\\/]/ : /\//).test(name)) return [file];
  return (env("PATH") ?? "").split(windows ? ";" : ":")
    .map((folder) => windows ? folder.replaceAll('"', "") : folder)
    // A relative entry would let the current folder choose what runs.
    .filter((folder) => isAbsoluteOn(os, folder))
    .map((folder) => `${folder.replace(/[\\/]$/, "")}${windows ? "\\" : "/"}${file}`);
}

/** The shells to try, in order. */
export function shellCandidates(os: Os, env: Variables): string[] {
  const onPath = ["bash", "sh"].flatMap((name) => programCandidates(os, name, env));
  if (os !== "windows") return [...onPath, "/bin/sh"];
  // The bash.exe that Windows ships enters WSL, where the stage's path means nothing.
  return [
    ...onPath.filter((path) => !/\\(System32|WindowsApps)\\/i.test(path)),
    ...gitFolders(env).map((folder) => `${folder}\\bin\\bash.exe`),
  ];
}

/** Where Git for Windows may be. Its installer puts `git.exe` on PATH, but not bash. */
function gitFolders(env: Variables): string[] {
  const onPath = programCandidates("windows", "git", env)
    .flatMap((path) =>
      /^(.+)\\(?:cmd|(?:mingw|clangarm)\d\d\\bin)\\git\.exe$/i.exec(path)?.[1] ?? []
    );
  const forThisUser = env("LOCALAPPDATA");
  const installed = [programFiles(env), ...forThisUser ? [`${forThisUser}\\Programs`] : []];
  return [...onPath, ...installed.map((folder) => `${folder}\\Git`)];
}

export function isAbsoluteOn(os: Os, path: string): boolean {
  return os === "windows" ? /^([a-z]:[\\/]|[\\/]{2})/i.test(path) : path.startsWith("/");
}

/** The most bytes of shell line that are passed as an argument. */
export function argumentLimit(os: Os): number {
  return os === "windows" ? 8_000 : 100_000;
}

/** Whether a line must run from a script file. */
export function isTooLongForArgument(os: Os, line: string): boolean {
  return encode(line).length > argumentLimit(os);
}

/** Windows has no process groups, so a program ends the tree. */
export function endTreeCommand(os: Os, pid: number): string[] | undefined {
  return os === "windows" ? ["taskkill", "/pid", String(pid), "/t", "/f"] : undefined;
}

/** Windows links have kinds, and only a junction can be made without privilege. */
export function linkKind(
  os: Os,
  target: string,
  leadsToFolder: boolean,
): "file" | "dir" | "junction" | undefined {
  if (os !== "windows") return undefined;
  if (!leadsToFolder) return "file";
  return isAbsoluteOn(os, target) ? "junction" : "dir";
}

/** A junction's target as a person would write it. Windows may add `\\?\` in front, and a backslash behind. */
export function plainLinkTarget(target: string): string {
  return /^(?:\\\\\?\\)?([a-z]:\\.*?)\\?$/is.exec(target)?.[1] ?? target;
}

/** Windows takes these names for devices, whatever extension they have. */
const DEVICE = /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\.|$)/i;

/** Why ordinary Windows programs cannot open a file or folder of this name, if they cannot. */
export function reservedOnWindows(name: string): "device" | "ending" | undefined {
  if (DEVICE.test(name)) return "device";
  return /[. ]$/.test(name) && name !== "." && name !== ".." ? "ending" : undefined;
}

/**
 * A Windows path in the form that opens exactly the file that it names, even if the name is `nul`
 * or `a.`.
 */
export function exactPath(path: string): string {
  const names = path.split(/[\\/]+/);
  if (!names.some(reservedOnWindows) || names.includes(".") || names.includes("..")) return path;
  if (/^[a-z]:$/i.test(names[0])) return `\\\\?\\${names.join("\\")}`;
  return /^[\\/]{2}[^?]/.test(path) ? `\\\\?\\UNC${names.join("\\")}` : path;
}

/** Whether a failed rename is worth another try: Windows refuses while a scanner or editor has the file open. */
export function renameMayClear(os: Os, code: string | undefined): boolean {
  return os === "windows" && ["EPERM", "EACCES", "EBUSY"].includes(code ?? "");
}

export function hasModes(os: Os): boolean {
  return os !== "windows";
}

/** Whether names are, by default, the same whatever their case. */
function foldsCase(os: Os): boolean {
  return os !== "linux";
}

/** A path as a POSIX shell spells it: `C:\app` is `/c/app` in Git's bash. */
export function toShellPath(os: Os, path: string): string {
  if (os !== "windows") return path;
  return path.replaceAll("\\", "/").replace(/^([a-z]):/i, (_, drive) => `/${drive.toLowerCase()}`);
}

/** The reverse of `toShellPath`. */
export function fromShellPath(os: Os, path: string): string {
  if (os !== "windows") return path;
  const withDrive = path.replace(/^\/([a-z])(\/|$)/i, (_, drive) => `${drive.toUpperCase()}:/`);
  return withDrive.replaceAll("/", "\\");
}

/** Every way that a command or its output may spell an absolute path. */
export function spellings(os: Os, path: string): string[] {
  return os === "windows" ? [path, path.replaceAll("\\", "/"), toShellPath(os, path)] : [path];
}

/** The part of `path` below `folder`, with slashes: "" for the folder itself, undefined when it is outside. */
export function below(os: Os, folder: string, path: string): string | undefined {
  const slashed = (text: string) =>
    `${(os === "windows" ? text.replaceAll("\\", "/") : text).replace(/\/+$/, "")}/`;
  const [outer, inner] = [slashed(folder), slashed(path)];
  const start = inner.slice(0, outer.length);
  const same = foldsCase(os) ? start.toLowerCase() === outer.toLowerCase() : start === outer;
  return same ? inner.slice(outer.length, -1) : undefined;
}
