/**
 * Copies any kind of repository as a plain `.git` folder that stands alone. Nothing in it points at
 * the real one, so no git command in the stage can move that.
 */
import { createFile, namesIn, removeTree } from "../../../core/files.ts";
import type { Runtime, Stat } from "../../../core/runtime/mod.ts";
import { join, resolve } from "../../../core/std/path.ts";
import { conditionalSettings } from "../isolation/copy_git_config.ts";
import { redirectText } from "../isolation/redirect.ts";
import { traitsOf } from "../isolation/traits.ts";
import { copyAll, copyError } from "../stage/copy.ts";
import { childOf } from "../stage/paths.ts";
import type { Stage } from "../stage/stage.ts";
import type { VerbOptions } from "../verbs.ts";
import { readGitText } from "./files.ts";
import { hideMissing, type HideOptions } from "./hide.ts";
import type { GitFolders } from "./locate.ts";

/** What a linked worktree shares with the main one. */
const SHARED = /^(config|objects|refs|packed-refs|info|hooks|logs|shallow|rr-cache|lfs)$/;
/** Pointers to other folders, and the state of running processes. Each submodule gets a repository of its own. */
const NEVER =
  /^(worktrees|modules|commondir|gitdir|locked|gc\.pid|fsmonitor--daemon.*|objects\/info\/alternates)$|\.lock$/;

/** The files and folders of a standalone copy, by their path in it. */
export type Mirror = Map<string, Stat & { path: string; from: string }>;

export type MirrorOptions = VerbOptions & Pick<HideOptions, "copied">;

export function planMirror(runtime: Runtime, { own, common }: GitFolders): Mirror {
  const mirror: Mirror = new Map();
  const followed = new Set<string>();
  const visit = (from: string, path: string) => {
    let stat = NEVER.test(path) ? undefined : runtime.lstat(from);
    if (stat?.type === "link" && !followed.has(from)) {
      followed.add(from);
      stat = runtime.lstat(from = runtime.realPath(from) ?? from);
    }
    if (stat?.type !== "file" && stat?.type !== "folder") return;
    mirror.set(path, { ...stat, path, from });
    if (stat.type === "folder") {
      namesIn(runtime, from).forEach((name) => visit(join(from, name), childOf(path, name)));
    }
  };
  // Objects come last: a commit made meanwhile then only adds some that nothing refers to.
  const names = (folder: string) => namesIn(runtime, folder).filter((name) => name !== "objects");
  const shared = own === common ? [] : names(common).filter((name) => SHARED.test(name));
  for (const name of shared) visit(join(common, name), name);
  for (const name of names(own)) visit(join(own, name), name);

  const stores = new Set([join(common, "objects")]);
  for (const store of stores) {
    visit(store, "objects");
    const alternates = readGitText(runtime, join(store, "info", "alternates"));
    for (const [line] of alternates.matchAll(/^[^#\n].*/gm)) {
      stores.add(runtime.realPath(resolve(store, line)) ?? store);
    }
  }
  return mirror;
}

/** Writes the `.git` of a staged folder, or renews it. Objects that are there already stay. */
export async function writeMirror(
  stage: Stage,
  folder: string,
  source: GitFolders,
  mirror: Mirror,
  options: MirrorOptions,
): Promise<void> {
  const { runtime } = stage;
  const target = stage.tree.full(childOf(folder, ".git"));
  const stale = namesIn(runtime, target);
  for (const name of stale) {
    if (name !== "objects" || runtime.lstat(join(target, name))?.type !== "folder") {
      removeTree(runtime, join(target, name));
    }
  }
  runtime.makeFolder(target, { recursive: true });

  const files = [...mirror.values()].filter(({ path, type, size }) => {
    const there = stale.length > 0 ? runtime.lstat(join(target, path)) : undefined;
    const isSameFile = there?.size === size && !path.startsWith("objects/info/");
    if (there?.type === type && (type === "folder" || isSameFile)) return false;
    if (there) removeTree(runtime, join(target, path));
    if (type === "folder") runtime.makeFolder(join(target, path));
    return type === "file";
  });
  await copyAll(runtime, {
    files,
    job: ({ from, path, size, mode, mtime }) => ({
      from,
      to: join(target, path),
      size,
      mode,
      mtime,
      keep: false,
    }),
    done(_, { results }) {
      // Git removes files of its own as it works.
      for (const result of results) {
        if ("message" in result && result.code !== "ENOENT") throw copyError(result);
      }
    },
  }, options);

  const outer = folder === "" ? stage.record.outer : undefined;
  for (const name of ["config", "config.worktree"].filter((name) => mirror.has(name))) {
    const path = join(target, name);
    let config = readGitText(runtime, mirror.get(name)!.from)
      .replace(/^\s*(worktree|bare)\s*=.*$/gim, "");
    if (traitsOf(stage.record.isolation).rewritesPaths) {
      const real = { gitDir: source.own, top: outer?.root ?? stage.real.full(folder) };
      const inherited = name === "config" ? await conditionalSettings(runtime, real) : "";
      config = inherited + config.replace(/^\ufeff/, "");
      config = redirectText(runtime.os, config, stage.real.root, stage.tree.root);
    }
    const up = outer ? `\tworktree = ..${"/..".repeat(outer.prefix.split("/").length)}\n` : "";
    runtime.remove(path);
    createFile(runtime, path, `${config}\n[core]\n\tbare = false\n${up}`);
  }
  await hideMissing(stage, folder, source, options);
}
