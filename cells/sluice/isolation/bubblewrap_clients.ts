/** What ssh, gpg and the clients of other daemons need in order to work in the sandbox. */
import { makePrivateFolder, namesIn, readText } from "../../../core/files.ts";
import type { Runtime } from "../../../core/runtime/mod.ts";
import { basename, dirname, join, resolve } from "../../../core/std/path.ts";
import { userHome, writtenFinder } from "./home.ts";
import type { Sandbox, Site } from "./isolation.ts";
import {
  fileToMount,
  guarded,
  isInAny,
  type Layer,
  readable,
  readOnly,
  stageFolder,
} from "./layers.ts";
import { wildcard } from "./hide.ts";

export function clientLayers(site: Site, sandbox: Sandbox): Layer[] {
  return [...socketLayers(site, sandbox), ...gpgLayers(site, sandbox), ...sshLayers(site, sandbox)];
}

/** A socket cannot be reached through an overlay, so each live one is mounted over it. */
function socketLayers(site: Site, { machine, overlays }: Sandbox): Layer[] {
  const covered = overlays.map(({ path }) => path);
  const spellings = [...covered, site.context.runtime.env("HOME") ?? "/"];
  const sockets = (machine?.sockets ?? []).filter((path) => isInAny(site, spellings, path))
    .flatMap((path) => readable(() => site.context.runtime.realPath(path)) ?? [])
    .filter((path) => isInAny(site, covered, path) && !isInAny(site, guarded(site), path));
  if (sockets.length === 0) return [];
  const findWritten = writtenFinder(site);
  return sockets.filter((path) => !findWritten(path))
    .filter((path) => site.context.runtime.lstat(path)?.type === "special")
    .map((path) => ({ ...readOnly(path), mayVanish: true }));
}

/** gpg starts its agent in this folder if it exists, and there the sandbox could not make a socket. */
function gpgLayers(site: Site, { machine }: Sandbox): Layer[] {
  const { runtime } = site.context;
  const path = `/run/user/${machine?.uid}/gnupg`;
  const socket = join(path, "S.gpg-agent");
  if (!readable(() => runtime.lstat(path))) return [];
  if (runtime.lstat(socket) && machine?.sockets.includes(socket)) return [];
  const source = join(stageFolder(site), "sandbox/gnupg");
  makePrivateFolder(runtime, source);
  return [{ path, source }];
}

/**
 * In a user namespace root's files seem to belong to nobody, and ssh refuses to include such a
 * file. So it is shown copies, which belong to the user.
 */
function sshLayers(site: Site, { machine }: Sandbox): Layer[] {
  if (machine?.uid === 0) return [];
  const { runtime } = site.context;
  const home = userHome(site) ?? "/nonexistent";
  const files = new Map<string, string>();
  function visit(path: string, folder: string): void {
    const real = readable(() => runtime.realPath(path));
    const text = real && !files.has(real) && readable(() => readText(runtime, real));
    if (!real || typeof text !== "string") return;
    files.set(real, text);
    for (const [, list] of text.matchAll(/^\s*include[\s=]+(.*)/gim)) {
      for (const word of list.match(/"[^"]*"|\S+/g) ?? []) {
        const pattern = resolve(folder, word.replaceAll('"', "").replace(/^~(?=\/)/, () => home));
        expand(runtime, pattern).forEach((included) => visit(included, folder));
      }
    }
  }
  visit("/etc/ssh/ssh_config", "/etc/ssh");
  files.delete("/etc/ssh/ssh_config");
  visit(join(home, ".ssh/config"), join(home, ".ssh"));
  return [...files].filter(([path]) => !isInAny(site, [home, ...guarded(site)], path))
    .map(([path, text]) => ({
      path,
      source: fileToMount(site, `ssh${path}`, text),
      readOnly: true,
    }));
}

function expand(runtime: Runtime, pattern: string): string[] {
  const [folder, name] = [dirname(pattern), wildcard(basename(pattern))];
  const names = readable(() => namesIn(runtime, folder)) ?? [];
  return names.filter((entry) => name.test(entry)).map((entry) => join(folder, entry));
}
