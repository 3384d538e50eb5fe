import ignore from "ignore";
import { errorCode } from "../../../core/errors.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { join } from "../../../core/std/path.ts";
import { readGitText } from "../git/files.ts";
import { locateGit } from "../git/locate.ts";
import { ancestorsOf, childOf, parentOf } from "./paths.ts";
import type { Tree } from "./tree.ts";

/** Ignored in every project, unless a rule of its own says otherwise. */
export const DEPENDENCY_FOLDERS = ["node_modules", ".venv"];
const USUAL = [
  ...DEPENDENCY_FOLDERS,
  "__pycache__",
  ".pytest_cache",
  ".mypy_cache",
  ".ruff_cache",
  ".tox",
];

/** A folder with one of these files is a Python environment or a cache, such as cargo's `target`. */
const GENERATED_MARKERS = ["pyvenv.cfg", "CACHEDIR.TAG"];

/** Whether a file of this name can change what is ignored. */
export function isRuleFile(name: string): boolean {
  return name === ".gitignore" || GENERATED_MARKERS.includes(name);
}

/** Whether a path is one of the dependency folders, or lies in one. */
export function isDependency(path: string): boolean {
  return path.split("/").some((name) => DEPENDENCY_FOLDERS.includes(name));
}

/** Whether patterns match a path. */
export type Matcher = (path: string, isFolder: boolean) => boolean;

/** The repository that a workspace is a subfolder of. */
export interface Outer {
  /** Its real top folder. */
  root: string;
  /** The workspace, below that. */
  prefix: string;
}

export function matcherOf(patterns: readonly string[], ignorecase = false): Matcher {
  if (patterns.length === 0) return () => false;
  const compile = () => ignore({ ignorecase, allowRelativePaths: true }).add(patterns);
  let rules = compile();
  let asked = 0;
  return (path, isFolder) => {
    // The library remembers every answer, which adds up in a large tree.
    if (++asked % 20_000 === 0) rules = compile();
    return rules.ignores(isFolder ? `${path}/` : path);
  };
}

/** Git notes in a new repository that its disk ignores case, and then matches its rules that way. */
function ignoresCase(runtime: Runtime, top: string): boolean {
  const git = locateGit(runtime, top);
  const config = git ? readGitText(runtime, join(git.common, "config")) : "";
  return /^\s*ignorecase\s*=\s*true\b/im.test(config);
}

/** The rules of a repository above the workspace, from its top down to the workspace's parent. */
export function outerPatterns(runtime: Runtime, { root, prefix }: Outer): string[] {
  return [
    ...repositoryPatterns(runtime, root),
    ...["", ...ancestorsOf(prefix)].flatMap((folder) =>
      patternsIn(runtime, join(root, folder, ".gitignore"), folder)
    ),
  ];
}

interface Scope {
  patterns: string[];
  matches: Matcher;
  /** Turns a path below the workspace into one below the repository. */
  locate(path: string): string;
}

/**
 * Returns the ignore rules as one tree has them now: git's, Weir's own few, and generated folders.
 * A marker file that `isReviewed` belongs to the project, so it does not make its folder a generated one.
 */
export function ignoreRules(
  tree: Tree,
  { workspace, outer }: { workspace: string; outer?: Outer },
  globalFile: string | undefined,
  isReviewed: (path: string) => boolean,
): Matcher {
  const { runtime } = tree;
  const everywhere = [
    ...USUAL,
    ...patternsOf(globalFile ? readGitText(runtime, globalFile) : "", ""),
  ];
  const matchesGit = gitRules(tree, workspace, outer, everywhere);

  const generated = new Map([["", false]]);
  function isGenerated(folder: string): boolean {
    if (!generated.has(folder)) {
      const isMarker = (path: string) => !isReviewed(path) && !!runtime.lstat(tree.full(path));
      const markers = GENERATED_MARKERS.map((name) => childOf(folder, name));
      generated.set(folder, isGenerated(parentOf(folder)) || markers.some(isMarker));
    }
    return generated.get(folder)!;
  }
  return (path, isFolder) =>
    matchesGit(path, isFolder) || isGenerated(isFolder ? path : parentOf(path));
}

/** Reads each folder's rules when they are first needed. */
function gitRules(
  tree: Tree,
  workspace: string,
  outer: Outer | undefined,
  everywhere: string[],
): Matcher {
  const { runtime } = tree;
  const scopes = new Map<string, Scope>();
  const anyCase = ignoresCase(runtime, outer?.root ?? workspace);

  function inherited(folder: string): Omit<Scope, "matches"> & Partial<Scope> {
    if (folder !== "" && !runtime.lstat(tree.full(`${folder}/.git`))) {
      return scopeOf(parentOf(folder));
    }
    const tops = new Set([tree.full(folder), join(workspace, folder)]);
    const own = [...tops].flatMap((top) => repositoryPatterns(runtime, top));
    if (folder === "" && outer) {
      const locate = (path: string) => path === "" ? outer.prefix : `${outer.prefix}/${path}`;
      return { patterns: [...everywhere, ...own, ...outerPatterns(runtime, outer)], locate };
    }
    return {
      patterns: [...everywhere, ...own],
      locate: (path) => folder === "" ? path : path.slice(folder.length + 1),
    };
  }

  function scopeOf(folder: string): Scope {
    let scope = scopes.get(folder);
    if (scope) return scope;
    const { patterns, matches, locate } = inherited(folder);
    const added = patternsIn(runtime, tree.full(childOf(folder, ".gitignore")), locate(folder));
    const all = added.length === 0 ? patterns : [...patterns, ...added];
    scope = {
      patterns: all,
      locate,
      matches: added.length === 0 && matches || matcherOf(all, anyCase),
    };
    scopes.set(folder, scope);
    return scope;
  }

  return (path, isFolder) => {
    const { matches, locate } = scopeOf(parentOf(path));
    return matches(locate(path), isFolder);
  };
}

function repositoryPatterns(runtime: Runtime, top: string): string[] {
  const git = locateGit(runtime, top);
  return git ? patternsOf(readGitText(runtime, join(git.common, "info", "exclude")), "") : [];
}

function patternsIn(runtime: Runtime, file: string, folder: string): string[] {
  return patternsOf(new TextDecoder().decode(readRules(runtime, file)), folder);
}

/** Rewrites a folder's patterns to start from the repository's top, so that all files make one list. */
function patternsOf(text: string, folder: string): string[] {
  const lines = text.replace(/^\ufeff/, "").split(/\r?\n/).filter((line) =>
    /^[^#]/.test(line) && line.trim()
  );
  if (folder === "") return lines;
  const top = `/${folder.replace(/[\\*?[\]]/g, "\\$&")}/`;
  return lines.map((line) => {
    const [, negation, pattern] = /^(!?)([^]*)$/.exec(line)!;
    const anchored = pattern.trimEnd().slice(0, -1).includes("/");
    return negation + top + (anchored ? pattern.replace(/^\//, "") : `**/${pattern}`);
  });
}

/** Like git, this follows no link, and skips a file that it may not read. */
function readRules(runtime: Runtime, file: string): Uint8Array | undefined {
  try {
    return runtime.lstat(file)?.type === "file" ? runtime.read(file, { regular: true }) : undefined;
  } catch (error) {
    if (errorCode(error) !== "EACCES") throw error;
  }
}
