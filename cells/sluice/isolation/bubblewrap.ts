import { below } from "../../../core/platform.ts";
import { findProgram, runProgram } from "../../../core/process/program.ts";
import { join } from "../../../core/std/path.ts";
import { listFirst, randomName, shorten, visible } from "../../../core/text.ts";
import { cachesOf } from "./bubblewrap_caches.ts";
import { markedGroup } from "./bubblewrap_group.ts";
import {
  baseFlags,
  commandLauncher,
  hostLauncher,
  INSTALL,
  ownFolders,
  ownNamespaces,
} from "./bubblewrap_launch.ts";
import { notesFor } from "./bubblewrap_notes.ts";
import { writtenPaths } from "./bubblewrap_open.ts";
import { withLocalRemotes } from "./bubblewrap_remotes.ts";
import { copyBeforeWriting, hasOwnTmp, isInOwnTmp, locateInTmp, TMP } from "./bubblewrap_tmp.ts";
import { forgetWritten, listWritten, writtenFinder } from "./home.ts";
import type { Isolation, Placement, Site } from "./isolation.ts";
import { isInAny, linkResolver } from "./layers.ts";
import { prepareSandbox, readMissing } from "./sandbox.ts";

const removal = () => import("../overlaid/removal.ts");

function placeLocally(site: Site, command: string, cwd: string): Placement {
  const TMPDIR = hasOwnTmp(site) ? TMP : ownFolders(site).tmp;
  const env = { TMPDIR, PWD: join(site.workspace, cwd) };
  // A folder that only an overlay has is not in the tree. bwrap goes there by itself.
  const folder = join(site.tree, cwd);
  const start = site.context.runtime.lstat(folder) ? folder : site.tree;
  return { line: command, backend: "local", cwd: start, env };
}

/** The stage is mounted at the workspace's real path, and nothing else that is real can be written. */
export const bubblewrap: Isolation = {
  summary:
    "the stage is mounted at the workspace's path with its own /tmp, and of the real files only allow_paths can change",

  async problem({ runtime }, { network }) {
    if (runtime.os !== "linux") return "bubblewrap runs only on Linux";
    const program = findProgram(runtime, "bwrap");
    if (!program) return INSTALL;
    const probe = [program, ...baseFlags("--ro-bind"), ...ownNamespaces(network), "--", "true"];
    const { code, stderr } = await runProgram(runtime, probe, { timeoutMs: 10_000 });
    if (code === 0) return undefined;
    const said = shorten(stderr.trim(), 200) || `exit ${code}`;
    return `bwrap cannot make a sandbox here (${said}). It needs unprivileged user namespaces, which containers and some distributions turn off`;
  },

  prepare: prepareSandbox,

  place(site, command, cwd) {
    const keeper = site.sandbox?.keeper;
    const marker = join(site.weirHome, `command-${randomName()}`);
    const placement = placeLocally(site, command, cwd);
    return {
      ...placement,
      env: { ...cachesOf(site, ownFolders(site).cache, cwd, command).env, ...placement.env },
      launcher: (request) => commandLauncher(site, cwd, marker, request),
      group: keeper && ((local) => markedGroup(site.context.runtime, keeper, marker, local)),
      // With no keeper, the sandbox's first process has the streams too, and is the last to end.
      holdsOutput: !keeper,
    };
  },

  placeHost: (site, command, cwd, mounts) => ({
    ...placeLocally(site, command, cwd),
    launcher: (request) => hostLauncher(site, cwd, mounts, request),
  }),

  where(site, cwd) {
    const own = ownFolders(site);
    const shown = [[own.tmp, site.tmp], [own.cache, site.cache], [site.workspace, site.tree]];
    const overlaid = site.overlaid.attached().map(({ path }) => join(site.workspace, path));
    const findWritten = writtenFinder(site);
    return {
      workspace: site.workspace,
      cwd: join(site.workspace, cwd),
      allowPaths: [...site.allowPaths, own.tmp, own.cache],
      ownProcesses: true,
      realPath: linkResolver(site.context.runtime, (path) => {
        for (const [at, source] of shown) {
          const rest = below("linux", at, path);
          if (rest === undefined) continue;
          const staged = join(source, rest);
          const showsReal = isInAny(site, overlaid, path) && !site.context.runtime.lstat(staged);
          return showsReal ? path : staged;
        }
        return isInOwnTmp(site, path) ? locateInTmp(site, path) : findWritten(path) ?? path;
      }),
    };
  },

  contains: (site, { category, writes }) =>
    category === "outside-write" && Array.isArray(writes) &&
    writes.every((path) => isInOwnTmp(site, path)),

  async admit(site, line, cwd, findings) {
    const paths = writtenPaths(findings);
    if (paths.length > 0) {
      copyBeforeWriting(site, paths);
      forgetWritten(site, paths);
    }
    if (site.overlaid.all.length > 0) (await removal()).detachRemoved(site, line, cwd);
    return withLocalRemotes(site, findings);
  },

  observe: (site) =>
    Promise.resolve(async () =>
      site.overlaid.all.length > 0 ? (await removal()).detachEmptied(site) : []
    ),

  explain: notesFor,

  describe(site) {
    const [written, missing] = [listWritten(site), readMissing(site)];
    const lines = missing.map((part) => `Missing from the sandbox: ${visible(part)}`);
    const overlaid = site.overlaid.attached().map(({ path }) => path);
    if (overlaid.length > 0) {
      lines.unshift(
        `Not copied: ${
          listFirst(overlaid)
        }. Commands see the real files there, and what they write stays with the stage.`,
      );
    }
    if (written.length > 0) {
      lines.unshift(
        `Home: commands wrote ${
          listFirst(written, 8)
        }. That stays with the stage, and will not land.`,
      );
    }
    return { lines, facts: { written, missing } };
  },
};
