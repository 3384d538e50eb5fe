import { resolveLinks } from "../../../core/links.ts";
import { below, fromShellPath, spellings, toShellPath } from "../../../core/platform.ts";
import type { OutputFilter } from "../../../core/process/exec.ts";
import type { Environment } from "../../../core/runtime/mod.ts";
import { join } from "../../../core/std/path.ts";
import { missingAround } from "./copy_notes.ts";
import { watchRealFolder } from "./copy_watch.ts";
import type { Isolation, Site } from "./isolation.ts";
import { findAliases, inCaseOf } from "./path_spellings.ts";
import { redirectLine, redirectText, replacing } from "./redirect.ts";

/** Commands run in the copy itself, with the workspace's path turned into the stage's. */
export const copy: Isolation = {
  summary: "a plain copy, and no operating-system sandbox: a script can still write outside it",

  problem: (_, settings) =>
    Promise.resolve(
      settings.network ? undefined : 'it cannot cut the network, as "network": false asks',
    ),

  place(site, command, cwd) {
    const { context: { runtime }, workspace, tree } = site;
    const profile = runtime.os === "windows" ? runtime.env("USERPROFILE") : undefined;
    const home = runtime.env("HOME") ?? profile;
    const line = redirectLine(command, {
      os: runtime.os,
      from: [workspace, ...site.aliases, ...findAliases(runtime, command, workspace)],
      to: tree,
      belowHome: home && below(runtime.os, home, workspace),
      belowProfile: profile && below(runtime.os, profile, workspace),
      exists: (path) => runtime.lstat(path) !== undefined,
    });
    return {
      line,
      backend: "local",
      cwd: join(tree, cwd),
      env: environment(site),
      filter: () => unstaging(site),
    };
  },

  where(site, cwd) {
    const { runtime } = site.context;
    const spell = (path: string) => toShellPath(runtime.os, path);
    return {
      os: runtime.os,
      workspace: spell(site.tree),
      cwd: spell(join(site.tree, cwd)),
      allowPaths: [...site.allowPaths, site.tmp].map(spell),
      protect: [site.workspace, ...site.repositories].map(spell),
      realPath(path) {
        const real = resolveLinks(runtime, fromShellPath(runtime.os, path));
        return spell(inCaseOf(runtime, site.workspace, real));
      },
    };
  },

  observe: watchRealFolder,
  explain: missingAround,
};

function environment(site: Site): Environment {
  const { context: { runtime, home }, workspace, aliases, tree, tmp } = site;
  const env: Environment = {};
  // PATH, VIRTUAL_ENV, PYTHONPATH and their like must lead to the staged code.
  for (const [name, value] of Object.entries(runtime.environment())) {
    const moved = [workspace, ...aliases].reduce(
      (text, from) => redirectText(runtime.os, text, from, tree),
      value,
    );
    if (moved !== value) env[name] = moved;
  }
  // With no repository of its own, git would look further up, and might find the user's dotfiles.
  return { ...env, GIT_CEILING_DIRECTORIES: home, TMPDIR: tmp, TMP: tmp, TEMP: tmp };
}

/** Puts the workspace's path in place of the stage's in a command's output. */
function unstaging({ context: { runtime }, workspace, tree }: Site): OutputFilter {
  const real = spellings(runtime.os, workspace);
  const pairs = spellings(runtime.os, tree).map((staged, index) => [staged, real[index]]);
  // JSON, and the error messages of Node and Python, double each backslash.
  if (runtime.os === "windows") pairs.push(pairs[0].map((path) => path.replaceAll("\\", "\\\\")));
  const filters = pairs.map(([staged, real]) => replacing(staged, real));
  return filters.reduce((first, second) => ({
    push: (bytes) => second.push(first.push(bytes)),
    flush: () => new Uint8Array([...second.push(first.flush()), ...second.flush()]),
  }));
}
