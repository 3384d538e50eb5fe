/** What PowerShell and cmd have in common. */
import type { Analysis } from "../analysis.ts";
import { ANY } from "../placeholders.ts";

/** Runs `action` as a new Windows shell, whose changes of folder and variables end with it. */
export function inWindowsShell(analysis: Analysis, action: () => string): string {
  const { scope, windowsPaths, part } = analysis;
  const { variables } = scope;
  scope.keepExported();
  analysis.windowsPaths = true;
  const output = analysis.nested(action);
  [scope.variables, analysis.windowsPaths, analysis.part] = [variables, windowsPaths, part];
  return output;
}

/** The usual places of Windows's folders, for an environment that does not name them. */
const USUAL_FOLDERS: ReadonlyMap<string, string> = new Map([
  ["USERPROFILE", "~"],
  ["APPDATA", "~/AppData/Roaming"],
  ["LOCALAPPDATA", "~/AppData/Local"],
  ["SYSTEMDRIVE", "C:"],
  ["SYSTEMROOT", "C:/Windows"],
  ["WINDIR", "C:/Windows"],
  ["PROGRAMFILES", "C:/Program Files"],
  ["PROGRAMDATA", "C:/ProgramData"],
]);

/** Returns the value of an environment variable, whose name ignores case as on Windows. */
export function environmentValue(analysis: Analysis, name: string): string {
  const { scope, where } = analysis;
  const key = name.toUpperCase();
  const inherited = () => Object.keys(where.env ?? {}).find((each) => each.toUpperCase() === key);
  const isTemporary = key === "TEMP" || key === "TMP";
  return scope.exported(key) ?? scope.exported(inherited() ?? (isTemporary ? "TMPDIR" : key)) ??
    analysis.expandHome(USUAL_FOLDERS.get(key) ?? ANY);
}

/** Sets an environment variable for the programs that run later. */
export function setEnvironmentValue(analysis: Analysis, name: string, value: string): void {
  const key = name.toUpperCase();
  analysis.scope.set(key, [value], true);
  analysis.checkVariable(key, value);
}

/** Splits a Windows command line into arguments. Double quotes keep words together. */
export function splitArguments(line: string): string[] {
  return line.match(/(?:"[^"]*"?|[^\s"])+/g)?.map((word) => word.replaceAll('"', "")) ?? [];
}
