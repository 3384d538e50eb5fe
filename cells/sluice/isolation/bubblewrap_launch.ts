/** The `bwrap` command lines: for a command of the stage, and for an agent's host. */
import { WeirError } from "../../../core/errors.ts";
import { makePrivateFolder } from "../../../core/files.ts";
import { below } from "../../../core/platform.ts";
import type { ExecRequest, Mount } from "../../../core/process/exec.ts";
import { findProgram } from "../../../core/process/program.ts";
import { join } from "../../../core/std/path.ts";
import { isBelowDev } from "../allow_paths.ts";
import { cachesOf } from "./bubblewrap_caches.ts";
import { clientLayers } from "./bubblewrap_clients.ts";
import { runAndNoteEnd } from "./bubblewrap_group.ts";
import { allowedPaths, isDevicePath, openingFor } from "./bubblewrap_open.ts";
import { tmpLayers } from "./bubblewrap_tmp.ts";
import { cover, hiddenFrom } from "./hide.ts";
import { writtenFinder } from "./home.ts";
import { type Sandbox, type Site, stagedOf } from "./isolation.ts";
import { guarded, inOrder, isInAny, type Layer, readOnly, stageLayers } from "./layers.ts";
import { type Mounted, refreshCommand } from "./overlay.ts";

/**
 * What would let root undo a mount or reach past one. Root keeps its power over files, which `tar`
 * and `npm` expect of it.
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
].flatMap((name) => ["--cap-drop", `CAP_${name}`]);

export const INSTALL = "bwrap is not on PATH. Install the bubblewrap package";

const ALONE: Sandbox = { overlays: [], missing: [] };

/** A sandbox that shares nothing with any other. */
export function ownNamespaces(network: boolean): string[] {
  return ["--proc", "/proc", "--unshare-pid", "--unshare-ipc", ...network ? [] : ["--unshare-net"]];
}

/**
 * `--die-with-parent` would end background jobs with their shell, and `--new-session` would take the
 * command out of the group that a timeout ends.
 */
export function baseFlags(root: "--bind" | "--ro-bind", { keeper, machine } = ALONE): string[] {
  // In the keeper's namespace every user is root, and must become themselves again.
  const user = keeper && machine?.uid
    ? ["--unshare-user", "--uid", `${machine.uid}`, "--gid", `${machine.gid}`, "--cap-drop", "ALL"]
    : DROPPED;
  return [root, "/", "/", "--dev", "/dev", ...user];
}

/** Where commands see the stage's own folders: short enough for a socket's name, and alike in every stage. */
export function ownFolders(site: Site): { tmp: string; cache: string } {
  const home = site.weirHome;
  return { tmp: join(home, "tmp"), cache: join(home, "cache") };
}

function programOf(site: Site, name: string): string {
  const program = site.sandbox?.machine?.programs[name] ?? findProgram(site.context.runtime, name);
  if (program) return program;
  const cause = name === "bwrap" ? INSTALL : `${name} is not on PATH`;
  throw new WeirError("failed", `Cannot run the command: ${cause}.`);
}

function mountFlags(layers: readonly Layer[]): string[] {
  const ordered = inOrder(layers).filter(({ path }) => path !== "/");
  return ordered.flatMap(({ path, source, readOnly, devices, mayVanish }) => {
    if (source === undefined) return ["--tmpfs", path];
    const flag = readOnly ? "--ro-bind" : devices ? "--dev-bind" : "--bind";
    return [mayVanish ? `${flag}-try` : flag, source, path];
  });
}

/** A write to a folder that hides another must fail, not vanish with the command. */
function sealFlags(layers: readonly Layer[]): string[] {
  const empty = inOrder(layers).filter(({ source }) => source === undefined);
  return empty.flatMap(({ path }) => ["--remount-ro", path]);
}

function overlayLayers({ path, view, gaps }: Mounted): Layer[] {
  return [{ path, source: view }, ...gaps.map((gap) => ({ ...readOnly(gap), mayVanish: true }))];
}

/** The mounted overlays of ignored folders, but for those that the stage has just removed. */
function ignoredOverlays({ sandbox = ALONE, overlaid, workspace }: Site): Mounted[] {
  const attached = overlaid.attached().map(({ path }) => join(workspace, path));
  return sandbox.overlays.filter(({ path }) => attached.includes(path));
}

/** The stage's versions of `sealed` paths in the home, so that tools can still write their caches. */
function sealedHomeLayers(site: Site, overlays: readonly Mounted[], sealed: string[]): Layer[] {
  if (sealed.length === 0) return [];
  const findWritten = writtenFinder(site);
  return sealed.flatMap((path) => {
    const overlay = overlays.find((overlay) => isInAny(site, [overlay.path], path));
    if (!overlay || isInAny(site, overlay.gaps, path)) return [];
    // What the stage has removed, or replaced with a link or a file, cannot be mounted.
    const [written, real] = [findWritten(path), path].map((at) =>
      at ? site.context.runtime.lstat(at)?.type : undefined
    );
    const source = join(overlay.view, below("linux", overlay.path, path)!);
    return (written ?? real) === real ? [{ path, source, mayVanish: true }] : [];
  });
}

/**
 * Built from the final request, since a rewritten line may name a program that the first did not.
 * `marker` is an empty folder that only this command's processes see.
 */
export function commandLauncher(
  site: Site,
  cwd: string,
  marker: string,
  request: ExecRequest,
): string[] {
  const { context: { runtime }, settings: { network }, sandbox = ALONE } = site;
  const { keeper, overlays } = sandbox;
  const { findings = [], programs = [] } = stagedOf(request)?.passed ?? {};

  const own = ownFolders(site);
  const caches = cachesOf(site, own.cache, cwd, request.command);
  for (const { source } of caches.layers) makePrivateFolder(runtime, source!);
  const opening = openingFor(site, findings);
  const allowed = allowedPaths(site);
  const writable = [...allowed, ...opening.writable];
  const sealed = opening.sealed.filter((path) => !isInAny(site, site.allowPaths, path));
  const homes = overlays.filter(({ path }) => !isInAny(site, [site.workspace], path));
  const env = { ...runtime.environment(), ...request.env };
  const hidden = hiddenFrom(site, programs, env);

  const layers = [
    ...homes.filter(({ path }) => !isInAny(site, writable, path)).flatMap(overlayLayers),
    ...stageLayers(site, writable, sealed),
    ...allowed.filter((path) => isDevicePath(site, path))
      .map((path) => ({ path, source: path, devices: true, mayVanish: true })),
    ...sealedHomeLayers(site, homes, sealed.filter((path) => !isInAny(site, guarded(site), path))),
    ...ignoredOverlays(site).flatMap(overlayLayers),
    ...clientLayers(site, sandbox),
    ...caches.layers,
    { path: own.tmp, source: site.tmp },
    { path: own.cache, source: site.cache },
  ];
  const anywhere = writable.includes("/");
  const tmp = tmpLayers(site, request, [...layers, ...hidden.layers], anywhere);
  const all = cover(site, [...tmp, ...layers], hidden.layers);

  const mounts = mountFlags(all);
  const bwrap = [
    programOf(site, "bwrap"),
    ...baseFlags(anywhere ? "--bind" : "--ro-bind", sandbox),
    ...keeper ? ["--bind", keeper.proc, "/proc"] : ownNamespaces(network),
    ...mounts,
    ...["--dir", marker, ...sealFlags(all), "--chdir", join(site.workspace, cwd)],
  ];
  const shared = ["--ipc", "--pid", "--no-fork", ...network ? [] : ["--net"]];
  const argv = keeper ? [...keeper.enter, ...shared, ...bwrap] : bwrap;
  const start = throughShell(site, argv, env, {
    unset: hidden.variables,
    wrap: keeper && ((script) => runAndNoteEnd(keeper, marker, script)),
    hasKnownMounts: sandbox.repeats?.(mounts.join("\0")),
  });
  return [...start, "--", ...caches.prelude];
}

/** The host is trusted and the stage is not, so they share neither a home nor their processes. */
export function hostLauncher(
  site: Site,
  cwd: string,
  mounts: readonly Mount[],
  request: ExecRequest,
): string[] {
  const overlays = ignoredOverlays(site);
  const sandbox = overlays.length > 0 ? site.sandbox! : ALONE;
  const layers = [
    ...stageLayers(site, allowedPaths(site).filter((path) => !isBelowDev(path))),
    ...overlays.flatMap(overlayLayers),
    { path: ownFolders(site).tmp, source: site.tmp },
    ...mounts.map(({ source, target, readOnly }) => ({ path: target, source, readOnly })),
  ];
  const all = [...tmpLayers(site, request, layers), ...layers];
  const argv = [
    ...sandbox.keeper?.enter ?? [],
    programOf(site, "bwrap"),
    ...[...baseFlags("--ro-bind", sandbox), ...ownNamespaces(true), "--die-with-parent"],
    ...[...mountFlags(all), ...sealFlags(all), "--chdir", join(site.workspace, cwd)],
  ];
  const env = { ...site.context.runtime.environment(), ...request.env };
  return [...throughShell({ ...site, sandbox }, argv, env), "--"];
}

interface ShellOptions {
  /** Variables to remove. bwrap's own `--unsetenv` would leave them in `/proc/1/environ`. */
  unset?: string[];
  /** Adds to the script that starts bwrap. Without it, bwrap takes the shell's place. */
  wrap?(script: string): string;
  /**
   * Whether an earlier command has found every mount point. bwrap can then mount during the refresh.
   * It would otherwise miss one that is new in a real folder, and make an empty one over it.
   */
  hasKnownMounts?: boolean;
}

/** Has a shell refresh the overlays and start `argv`, which ends in bwrap's options. */
function throughShell(
  site: Site,
  argv: string[],
  env: Record<string, string | undefined>,
  { unset = [], wrap, hasKnownMounts }: ShellOptions = {},
): string[] {
  const { keeper, overlays } = site.sandbox ?? ALONE;
  if (!keeper && unset.length === 0) return argv;
  const isStale = overlays.some(({ isFresh }) => !isFresh);
  const refresh = isStale ? refreshCommand(...keeper!.enter, programOf(site, "mount")) : ":";
  const isParallel = isStale && hasKnownMounts;
  // bwrap then waits for the end of the pipe, and the command gets the shell's own input.
  const script = isParallel
    ? `exec 4<&0; { ${refresh}; :; } | "$@" 3<&0 <&4 4<&-`
    : `${refresh}; ${wrap ? "" : "exec "}"$@"`;
  const removal = unset.flatMap((name) => ["-u", name]);
  // dash drops a variable whose name is no identifier, such as npm's `npm_config_@scope:registry`.
  const dropped = Object.entries(env)
    .filter(([name]) => !/^[A-Za-z_]\w*$/.test(name) && !unset.includes(name))
    .flatMap(([name, value]) => value === undefined ? [] : ["--setenv", name, value]);
  return [
    ...[programOf(site, "sh"), "-c", wrap?.(script) ?? script, "sh"],
    ...removal.length > 0 ? [programOf(site, "env"), ...removal] : [],
    ...argv,
    ...dropped,
    ...isParallel ? ["--block-fd", "3"] : [],
  ];
}
