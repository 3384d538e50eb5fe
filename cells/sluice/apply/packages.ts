/** What Weir knows of package managers: which files say what to install, and where it goes. */
import { listFirst } from "../../../core/text.ts";
import { nameOf } from "../stage/paths.ts";
import type { Stage } from "../stage/stage.ts";

/** Each lockfile, with the command that installs what it lists. */
const INSTALLS: Record<string, string> = {
  "package-lock.json": "npm install",
  "npm-shrinkwrap.json": "npm install",
  "pnpm-lock.yaml": "pnpm install",
  "yarn.lock": "yarn install",
  "bun.lock": "bun install",
  "bun.lockb": "bun install",
  "deno.lock": "deno install",
  "uv.lock": "uv sync",
  "poetry.lock": "poetry install",
  "pdm.lock": "pdm sync",
  "Pipfile.lock": "pipenv sync",
  "Gemfile.lock": "bundle install",
  "composer.lock": "composer install",
  "Podfile.lock": "pod install",
  "mix.lock": "mix deps.get",
  "pubspec.lock": "dart pub get",
  "Cargo.lock": "cargo fetch",
  "go.sum": "go mod download",
};

const REQUIREMENTS = /^requirements[\w.-]*\.txt$/;
const MANIFEST = /^(package\.json|pyproject\.toml|Pipfile|Gemfile|composer\.json)$/;
const OTHER_LOCKFILE = /[.-]lock(b|\.json|\.yaml)?$/;

function installFor(path: string): string | undefined {
  const name = nameOf(path);
  if (REQUIREMENTS.test(name)) return `pip install -r ${name}`;
  return Object.hasOwn(INSTALLS, name) ? INSTALLS[name] : undefined;
}

/** Whether a change to this file may change what has to be installed. */
export function listsPackages(path: string): boolean {
  return [REQUIREMENTS, MANIFEST, OTHER_LOCKFILE].some((pattern) => pattern.test(nameOf(path)));
}

/** Installed packages are ignored files, so they stay in the stage when their lockfile lands. */
export function installNotes({ real }: Stage, landed: readonly string[]): string[] {
  const due = landed.filter((path) => installFor(path) && real.item(path))
    .map((path) => `"${installFor(path)}" for ${path}`);
  return due.length > 0 ? [`An install is due in the real folder: ${listFirst(due, 3)}.`] : [];
}
