import { resolveLinks } from "../../../core/files.ts";
import { below, fromShellPath, spellings, toShellPath } from "../../../core/platform.ts";
import type { OutputFilter } from "../../../core/process/exec.ts";
import type { Environment } from "../../../core/runtime/mod.ts";
import { dirname, join } from "../../../core/std/path.ts";
import type { Isolation, Site } from "./isolation.ts";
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
    const home = runtime.env("HOME");
    const line = redirectLine(command, {
      os: runtime.os,
      from: [workspace, ...site.aliases],
      to: tree,
      belowHome: home && below(runtime.os, home, workspace),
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
      workspace: spell(site.tree),
      cwd: spell(join(site.tree, cwd)),
      protect: [site.workspace, ...site.repositories].map(spell),
      realPath: (path) => spell(resolveLinks(runtime, fromShellPath(runtime.os, path))),
    };
  },
};

/** PATH, VIRTUAL_ENV, PYTHONPATH and their like must lead to the staged code. */
function environment({ context: { runtime }, workspace, aliases, tree, tmp }: Site): Environment {
  // With no repository of its own, git would look further up, and might find the user's dotfiles.
  const env: Environment = { GIT_CEILING_DIRECTORIES: dirname(tmp) };
  for (const [name, value] of Object.entries(runtime.environment())) {
    const moved = [workspace, ...aliases].reduce(
      (text, from) => redirectText(runtime.os, text, from, tree),
      value,
    );
    if (moved !== value) env[name] = moved;
  }
  return env;
}

function unstaging({ context: { runtime }, workspace, tree }: Site): OutputFilter {
  const real = spellings(runtime.os, workspace);
  const filters = spellings(runtime.os, tree).map((staged, index) =>
    replacing(staged, real[index])
  );
  return filters.reduce((first, second) => ({
    push: (bytes) => second.push(first.push(bytes)),
    flush: () => new Uint8Array([...second.push(first.flush()), ...second.flush()]),
  }));
}
