/**
 * Files that a host must be able to replace, such as its login. It gets a copy, and the part of each
 * change that is safe to keep is saved in the real file.
 */
import { messageOf } from "../../core/errors.ts";
import { createDurably, createFile, replaceWith } from "../../core/files.ts";
import { resolveLinks } from "../../core/links.ts";
import { below } from "../../core/platform.ts";
import type { Runtime } from "../../core/runtime/mod.ts";
import { dirname } from "../../core/std/path.ts";
import { quoted } from "../../core/text.ts";
import { watchFolder } from "../../core/watch.ts";
import type { Json, Keep, Launch } from "./agent_host.ts";
import { parseObject, textIn } from "./settings_files.ts";

const POLL_MS = 500;

/** Keeps the keys that `choose` returns, by default all. No key is removed, so nobody is logged out. */
export function keepKeys(choose = (_real: Json, copy: Json): Json => copy): Keep {
  return (realText, copyText) => {
    const [real, copy] = [realText.trim() ? parseObject(realText) : {}, parseObject(copyText)];
    // A file that does not parse is being written, and the next look finds it whole.
    if (!real || !copy) return undefined;
    const merged = { ...real, ...choose(real, copy) };
    const equals = (other: Json) => JSON.stringify(other) === JSON.stringify(merged);
    if (equals(real)) return undefined;
    return equals(copy) ? copyText : `${JSON.stringify(merged, null, 2)}\n`;
  };
}

/** Keeps the person's answer to "Do you trust this folder?", in a file whose keys are folders. */
export function keepTrust({ runtime, cwd }: Launch): Keep {
  const holdsProject = ([folder]: [string, unknown]) =>
    below(runtime.os, folder, cwd) !== undefined;
  return keepKeys((_, copy) => Object.fromEntries(Object.entries(copy).filter(holdsProject)));
}

/**
 * Copies `real` to `copy`, and carries changes both ways: another run of the host may renew the real
 * login, which ends the token that this run holds. The returned function saves a last change, stops,
 * and returns a warning if that failed.
 */
export async function copyAndFollow(
  runtime: Runtime,
  real: string,
  copy: string,
  keep: Keep = keepKeys(),
): Promise<() => Promise<string | undefined>> {
  const seen = { real: "", copy: "" };
  let warning: string | undefined;
  const saveCopy = (text: string) =>
    replaceWith(runtime, copy, (draft) => createFile(runtime, draft, text));
  const saveReal = (text: string) => {
    const path = resolveLinks(runtime, real);
    const mode = runtime.lstat(path)?.mode ?? 0o600;
    return replaceWith(runtime, path, (draft) => createDurably(runtime, draft, text, mode));
  };
  // A link in place of the copy could lead to any file of the user's.
  const readCopy = () => runtime.lstat(copy)?.type === "file" ? textIn(runtime, copy) : undefined;
  const timeOf = (path: string) => runtime.lstat(resolveLinks(runtime, path))?.mtime ?? 0;

  async function carry(): Promise<void> {
    const now = { real: textIn(runtime, real) ?? "", copy: readCopy() ?? "" };
    const hasChanged = (side: "real" | "copy") => now[side] !== seen[side] && now[side] !== "";
    if (hasChanged("real") && (!hasChanged("copy") || timeOf(real) > timeOf(copy))) {
      if (now.copy !== now.real) await saveCopy(now.real);
      Object.assign(seen, { real: now.real, copy: now.real });
    } else if (hasChanged("copy")) {
      const text = keep(now.real, now.copy);
      if (text !== undefined) await saveReal(text);
      Object.assign(seen, { real: text ?? now.real, copy: now.copy });
    }
    warning = undefined;
  }

  let work = Promise.resolve();
  let isQueued = false;
  function look(): Promise<void> {
    if (isQueued) return work;
    isQueued = true;
    work = work.then(() => {
      isQueued = false;
      return carry();
    }).catch((error) => {
      warning = `A change to ${quoted(real)} could not be saved: ${messageOf(error)}`;
    });
    return work;
  }

  await look();
  const stopWatching = watchFolder(runtime, dirname(copy), look, POLL_MS);
  return async () => {
    stopWatching();
    await look();
    return warning;
  };
}
