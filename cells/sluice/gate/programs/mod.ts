/** Every program that the gate knows. */
import type { Family, Program } from "../rule.ts";
import { ARCHIVES } from "./archives.ts";
import { CLOUD } from "./cloud.ts";
import { CONTAINERS } from "./containers.ts";
import { DATABASES } from "./databases.ts";
import { DEPLOY } from "./deploy.ts";
import { EDITORS } from "./editors.ts";
import { FILES } from "./files.ts";
import { INTERPRETERS } from "./interpreters.ts";
import { MACOS } from "./macos.ts";
import { MIGRATIONS } from "./migrations.ts";
import { NETWORK } from "./network.ts";
import { PACKAGES } from "./packages.ts";
import { READERS } from "./readers.ts";
import { RUNNERS } from "./runners.ts";
import { SERVICES } from "./services.ts";
import { SYSTEM } from "./system.ts";
import { TOOLCHAINS } from "./toolchains.ts";
import { VERSION_CONTROL } from "./version_control.ts";
import { WINDOWS } from "./windows.ts";

export const FAMILIES: readonly Family[] = [
  ARCHIVES,
  CLOUD,
  CONTAINERS,
  DATABASES,
  DEPLOY,
  EDITORS,
  FILES,
  INTERPRETERS,
  MACOS,
  MIGRATIONS,
  NETWORK,
  PACKAGES,
  READERS,
  RUNNERS,
  SERVICES,
  SYSTEM,
  TOOLCHAINS,
  VERSION_CONTROL,
  WINDOWS,
];

/** Packages and scripts whose program has another name. */
const ALIASES: readonly (readonly [RegExp, string])[] = [
  [/@weir\/cells(?:\/cli)?$/, "weir"],
  [/^@changesets\/cli$/, "changeset"],
  [/^@playwright\/test$/, "playwright"],
  [/(?:^|\/)firebase-tools$/, "firebase"],
  [/(?:^|\/)netlify-cli$/, "netlify"],
  [/^create-[\w-]+$/, "create-app"],
  [/^\/etc\/(?:init|rc)\.d\//, "init-script"],
  [/(?:^|\/)mkfs\.\w+$/, "mkfs"],
];

/** Names so common that `./install` or `scripts/service` is probably the project's own script. */
const COMMON_NAMES =
  /^(?:install|link|patch|split|rename|convert|compress|service|mount|kill|http|mail|at|batch|route|security|reboot|shutdown|migrate|now|render|port|pkg|sdk|dep|cap|func|fetch|auto|pack|k|log|net|sc|format|profiles|compact|replace|pass|op|ace|purge)$/;

const ENTRIES: readonly [string, Program][] = FAMILIES.flatMap(Object.entries);

const MAX_NAME = 255;
const MAX_REMEMBERED = 512;
const remembered = new Map<string, Program | undefined>();

/** Finds a program by name. It builds no index, because most processes judge only one line. */
function named(name: string): Program | undefined {
  if (!remembered.has(name)) {
    if (remembered.size === MAX_REMEMBERED) remembered.clear();
    const entry = ENTRIES.find((each) =>
      each[0].includes(name) && each[0].split(" ").includes(name)
    );
    remembered.set(name, entry?.[1]);
  }
  return remembered.get(name);
}

/** Returns the entry of the program `name`, which was called as `path`. */
export function findProgram(name: string, path: string): Program | undefined {
  if (name.length > MAX_NAME) return undefined;
  if (path.includes("/") && !/bin\/[^/]*$/.test(path) && COMMON_NAMES.test(name)) return undefined;
  const alias = /[-./]/.test(path)
    ? ALIASES.find(([pattern]) => pattern.test(path.toLowerCase()))?.[1]
    : undefined;
  return named(alias ?? name) ?? named(name.replace(/-?\d[\d.]{0,8}$/, ""));
}
