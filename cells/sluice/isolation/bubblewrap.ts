import { WeirError } from "../../../core/errors.ts";
import { below } from "../../../core/platform.ts";
import type { ExecRequest } from "../../../core/process/exec.ts";
import { findProgram, runProgram } from "../../../core/process/program.ts";
import { join } from "../../../core/std/path.ts";
import { shorten } from "../../../core/text.ts";
import { cachesOf } from "./bubblewrap_caches.ts";
import { notesFor } from "./bubblewrap_notes.ts";
import { allowedPaths, type Opening, openingFor } from "./bubblewrap_open.ts";
import { TMP, tmpLayers } from "./bubblewrap_tmp.ts";
import type { Isolation, Site } from "./isolation.ts";
import { homeOf, inOrder, isWithin, type Layer, linkResolver, stageLayers } from "./layers.ts";

/**
 * What would let root undo a mount or reach past one. Root keeps its power over files, which `tar`
 * and `npm` expect of it, and any other user has no capabilities to begin with.
 */
const DROPPED = [
  "SYS_ADMIN",
  "SYS_MODULE",
  "SYS_RAWIO",
  "SYS_PTRACE",
  "SYS_BOOT",
  "SYS_TIME",
  "DAC_READ_SEARCH",
  "LINUX_IMMUTABLE",
  "MKNOD",
  "NET_ADMIN",
  "MAC_ADMIN",
  "MAC_OVERRIDE",
];

const INSTALL = "bwrap is not on PATH. Install the bubblewrap package";

/**
 * `--die-with-parent` would end background jobs with their shell, and `--new-session` would take the
 * command out of the group that a timeout ends.
 */
function sandboxFlags(network: boolean, root: "--bind" | "--ro-bind"): string[] {
  return [
    ...[root, "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-pid", "--unshare-ipc"],
    ...network ? [] : ["--unshare-net"],
    ...DROPPED.flatMap((name) => ["--cap-drop", `CAP_${name}`]),
  ];
}

function mountFlags({ path, source, readOnly }: Layer): string[] {
  if (source === undefined) return ["--tmpfs", path];
  return [readOnly ? "--ro-bind" : "--bind", source, path];
}

/** Where commands see the stage's own folders: short enough for a socket's name, and alike in every stage. */
function ownFolders(site: Site): { tmp: string; cache: string } {
  const home = homeOf(site);
  return { tmp: join(home, "tmp"), cache: join(home, "cache") };
}

function programOf(site: Site): string {
  const program = findProgram(site.context.runtime, "bwrap");
  if (program) return program;
  throw new WeirError("failed", `Cannot run the command: ${INSTALL}.`);
}

/** Built from the final request, since a rewritten line may name a program that the first did not. */
function launcher(site: Site, cwd: string, opening: Opening, request: ExecRequest): string[] {
  const own = ownFolders(site);
  const caches = cachesOf(site, own.cache, cwd, request.command);
  const writable = [...allowedPaths(site), ...opening.writable];
  const sealed = opening.sealed.filter((path) => !isWithin(site, site.allowPaths, path));
  const layers = [
    ...stageLayers(site, writable, sealed),
    ...caches.layers,
    { path: own.tmp, source: site.tmp },
    { path: own.cache, source: site.cache },
  ];
  const tmp = isWithin(site, writable, TMP) ? [] : tmpLayers(site, request, layers);
  return [
    programOf(site),
    ...sandboxFlags(site.settings.network, writable.includes("/") ? "--bind" : "--ro-bind"),
    ...inOrder([...tmp, ...layers]).filter(({ path }) => path !== "/").flatMap(mountFlags),
    // A write there must fail, not vanish with the command.
    ...["--remount-ro", homeOf(site)],
    ...["--chdir", join(site.workspace, cwd), "--"],
    ...caches.prelude,
  ];
}

/** The stage is mounted at the workspace's real path, and the rest of the machine is read-only. */
export const bubblewrap: Isolation = {
  summary:
    "the stage is mounted at the workspace's path, and all else is read-only but allow_paths and the stage's own /tmp and caches",

  async problem({ runtime }, { network }) {
    if (runtime.os !== "linux") return "bubblewrap runs only on Linux";
    const program = findProgram(runtime, "bwrap");
    if (!program) return INSTALL;
    const probe = [program, ...sandboxFlags(network, "--ro-bind"), "--", "true"];
    const { code, stderr } = await runProgram(runtime, probe, { timeoutMs: 10_000 });
    if (code === 0) return undefined;
    const said = shorten(stderr.trim(), 200) || `exit ${code}`;
    return `bwrap cannot make a sandbox here (${said}). It needs unprivileged user namespaces, which containers and some distributions turn off`;
  },

  place(site, command, cwd) {
    const own = ownFolders(site);
    return {
      line: command,
      backend: "local",
      cwd: join(site.tree, cwd),
      env: {
        ...cachesOf(site, own.cache, cwd, command).env,
        TMPDIR: own.tmp,
        PWD: join(site.workspace, cwd),
      },
      launcher: (request) => launcher(site, cwd, { writable: [], sealed: [] }, request),
      // The sandbox's first process has the streams too, and is the last to end.
      holdsOutput: true,
    };
  },

  placeHost(site, command, cwd, mounts) {
    const own = ownFolders(site);
    const env = { TMPDIR: own.tmp, PWD: join(site.workspace, cwd) };
    const launcher = (request: ExecRequest) => {
      const layers = [
        ...stageLayers(site, []),
        { path: own.tmp, source: site.tmp },
        ...mounts.map(({ source, target, readOnly }) => ({ path: target, source, readOnly })),
      ];
      return [
        programOf(site),
        ...sandboxFlags(true, "--ro-bind"),
        "--die-with-parent",
        ...inOrder([...tmpLayers(site, request, layers), ...layers]).flatMap(mountFlags),
        ...["--remount-ro", homeOf(site), "--chdir", env.PWD, "--"],
      ];
    };
    return { line: command, backend: "local", cwd: join(site.tree, cwd), env, launcher };
  },

  where(site, cwd) {
    const own = ownFolders(site);
    const shown = [[own.tmp, site.tmp], [own.cache, site.cache], [site.workspace, site.tree]];
    return {
      workspace: site.workspace,
      cwd: join(site.workspace, cwd),
      allowPaths: [...site.allowPaths, own.tmp, own.cache],
      realPath: linkResolver(site.context.runtime, (path) => {
        for (const [at, source] of shown) {
          const rest = below("linux", at, path);
          if (rest !== undefined) return join(source, rest);
        }
        return path;
      }),
    };
  },

  open: (site, request, cwd, findings) => ({
    ...request,
    launcher: (final) => launcher(site, cwd, openingFor(site, findings), final),
  }),

  explain: notesFor,
};
