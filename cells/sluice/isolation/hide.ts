/** The `hide` setting: which paths and variables one command does not get. */
import { below } from "../../../core/platform.ts";
import type { Environment } from "../../../core/runtime/mod.ts";
import { basename, join } from "../../../core/std/path.ts";
import type { Site } from "./isolation.ts";
import { fileToMount, guarded, isInAny, type Layer, readable } from "./layers.ts";
import { SECRETS } from "./secrets.ts";

/** A file's name cannot be hidden from one command, and an empty file is an error in these formats. */
const BLANKS = [
  [".json", "{}\n"],
  ["/settings.xml", "<settings/>\n"],
  ["/settings-security.xml", "<settingsSecurity/>\n"],
];

export interface Hidden {
  /** An empty folder or a blank file over each hidden path that exists. */
  layers: Layer[];
  variables: string[];
}

/** Matches a whole name against a pattern in which `*` is any text and `?` any character. */
export function wildcard(pattern: string): RegExp {
  const escaped = pattern.replace(/[.+^${}()|[\]\\]/g, "\\$&");
  return new RegExp(`^${escaped.replaceAll("*", ".*").replaceAll("?", ".")}$`, "s");
}

/**
 * Returns what is hidden from a line that names `programs` and would otherwise get `env`. Under
 * `secrets`, a program still gets its own credentials. A path or variable that the setting lists
 * itself is hidden from every line.
 */
export function hiddenFrom(site: Site, programs: readonly string[], env: Environment): Hidden {
  const { hide = [] } = site.settings;
  if (hide.length === 0) return { layers: [], variables: [] };
  const stores = hide.includes("secrets") ? SECRETS : [];
  const lent = stores.filter(({ clients }) => clients.some((name) => programs.includes(name)))
    .flatMap(({ entries }) => entries);
  const secret = stores.flatMap(({ entries }) => entries).filter((entry) => !lent.includes(entry));

  const names = Object.keys(env).filter((name) => env[name] !== undefined);
  const matching = (entries: readonly string[]) => {
    const patterns = entries.filter((entry) => entry[0] === "$").map((entry) =>
      wildcard(entry.slice(1))
    );
    return names.filter((name) => patterns.some((pattern) => pattern.test(name)));
  };
  const lentNames = matching(lent);
  const secretNames = matching(secret).filter((name) => !lentNames.includes(name));
  const paths = [...hide, ...secret].filter((entry) => /^[~/]/.test(entry));
  return {
    layers: paths.flatMap((path) => coverFor(site, path)),
    variables: [...new Set([...matching(hide), ...secretNames])],
  };
}

/** Puts the `hidden` layers on top. Nothing is mounted inside one, but the stage and Weir's own files. */
export function cover(site: Site, layers: readonly Layer[], hidden: readonly Layer[]): Layer[] {
  const isGuarded = (path: string) => isInAny(site, guarded(site), path);
  const isCovered = ({ path }: Layer) =>
    hidden.some((top) =>
      isInAny(site, [top.path], path) && isGuarded(top.path) === isGuarded(path)
    );
  return [...layers.filter((layer) => !isCovered(layer)), ...hidden];
}

function coverFor(site: Site, entry: string): Layer[] {
  const { runtime } = site.context;
  const named = entry.replace(/^~/, () => runtime.env("HOME") ?? "/nonexistent");
  const path = readable(() => runtime.realPath(named));
  // Weir's home is hidden already, and covering the whole workspace would leave nowhere to run.
  if (!path || path === site.workspace || isInAny(site, [site.weirHome], path)) return [];
  const inWorkspace = below("linux", site.workspace, path);
  const shown = inWorkspace === undefined ? path : join(site.tree, inWorkspace);
  const type = readable(() => runtime.lstat(shown))?.type;
  // What is in a large ignored folder is not in the tree, but commands see it.
  const isOverlaid = site.sandbox?.overlays.some((overlay) => isInAny(site, [overlay.path], path));
  const kind = type ?? (isOverlaid ? runtime.lstat(path)?.type : undefined);
  if (kind === undefined || kind === "link") return [];
  return [kind === "folder" ? { path } : { path, source: blankFor(site, named), readOnly: true }];
}

/** Returns a file that says nothing, in the format of the one at `hidden`. */
function blankFor(site: Site, hidden: string): string {
  const [ending, text] = BLANKS.find(([ending]) => hidden.endsWith(ending)) ?? ["", ""];
  return fileToMount(site, `blank${basename(ending)}`, text);
}
