import ignore from "ignore";
import { errorCode } from "../../../core/errors.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { join } from "../../../core/std/path.ts";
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

export function matcherOf(patterns: readonly string[]): Matcher {
  if (patterns.length === 0) return () => false;
  let rules = compile(patterns);
  let asked = 0;
  return (path, isFolder) => {
    // The library remembers every answer, which adds up in a large tree.
    if (++asked % 20_000 === 0) rules = compile(patterns);
    return rules.ignores(isFolder ? `${path}/` : path);
  };
}

function compile(patterns: readonly string[]) {
  return ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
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
 * Git's ignore rules as one side has them now, read as they are needed. The user's global rules do
 * not count, so that a review is the same for everyone.
 */
export function ignoreRules(side: Tree, workspace: string, outer: Outer | undefined): Matcher {
  const { runtime } = side;
  const scopes = new Map<string, Scope>();

  function inherited(folder: string): Omit<Scope, "matches"> & Partial<Scope> {
    if (folder !== "" && !runtime.lstat(side.full(`${folder}/.git`))) {
      return scopeOf(parentOf(folder));
    }
    const tops = new Set([side.full(folder), join(workspace, folder)]);
    const own = [...tops].flatMap((top) => repositoryPatterns(runtime, top));
    if (folder === "" && outer) {
      const locate = (path: string) => path === "" ? outer.prefix : `${outer.prefix}/${path}`;
      return { patterns: [...USUAL, ...own, ...outerPatterns(runtime, outer)], locate };
    }
    return {
      patterns: [...USUAL, ...own],
      locate: (path) => folder === "" ? path : path.slice(folder.length + 1),
    };
  }

  function scopeOf(folder: string): Scope {
    let scope = scopes.get(folder);
    if (scope) return scope;
    const { patterns, matches, locate } = inherited(folder);
    const added = patternsIn(runtime, side.full(childOf(folder, ".gitignore")), locate(folder));
    const all = added.length === 0 ? patterns : [...patterns, ...added];
    scope = { patterns: all, locate, matches: added.length === 0 && matches || matcherOf(all) };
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
  return git ? patternsIn(runtime, join(git.common, "info", "exclude"), "") : [];
}

/** A file's patterns, restated from the repository's top so that one list decides between all files. */
function patternsIn(runtime: Runtime, file: string, folder: string): string[] {
  const text = new TextDecoder().decode(readRules(runtime, file));
  const lines = text.split(/\r?\n/).filter((line) => /^[^#]/.test(line) && line.trim());
  if (folder === "") return lines;
  const top = `/${folder.replace(/[\\*?[\]]/g, "\\$&")}/`;
  return lines.map((line) => {
    const [, negation, pattern] = /^(!?)([^]*)$/.exec(line)!;
    const anchored = pattern.trimEnd().slice(0, -1).includes("/");
    return negation + top + (anchored ? pattern.replace(/^\//, "") : `**/${pattern}`);
  });
}

/** As git does, this follows no link, and passes over a file that it may not read. */
function readRules(runtime: Runtime, file: string): Uint8Array | undefined {
  try {
    return runtime.lstat(file)?.type === "file" ? runtime.read(file) : undefined;
  } catch (error) {
    if (errorCode(error) !== "EACCES") throw error;
  }
}
