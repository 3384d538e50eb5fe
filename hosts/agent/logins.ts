/** Keeping the login in a stand-in folder and the real one alike, whichever of them is renewed. */
import { messageOf } from "../../core/errors.ts";
import { createDurably, replaceWith, resolveLinks } from "../../core/files.ts";
import type { Runtime } from "../../core/runtime/mod.ts";
import { dirname } from "../../core/std/path.ts";
import { quoted } from "../../core/text.ts";
import type { Json, Login } from "./agent_host.ts";
import { watchAndPoll } from "./calls.ts";
import { parseObject, textIn } from "./settings_files.ts";

const POLL_MS = 500;

export interface LoginCopy {
  /** Saves a last renewal. Returns a warning if one could not be saved. */
  finish(): Promise<string | undefined>;
}

/**
 * Copies the login at `real` to `copy`, and carries renewals both ways: another run of the host may
 * renew the real one, which ends the token that this run holds. Removing the copy logs nobody out.
 */
export async function copyLogin(
  runtime: Runtime,
  real: string,
  copy: string,
  { merge, isText }: Login,
): Promise<LoginCopy> {
  const seen: { real?: string; copy?: string } = {};
  let warning: string | undefined;
  const save = (path: string, text: string) =>
    replaceWith(runtime, path, (draft) => createDurably(runtime, draft, text, 0o600));
  // A link in place of the copy could lead to any file of the user's.
  const readCopy = () => runtime.lstat(copy)?.type === "file" ? textIn(runtime, copy) : undefined;
  const timeOf = (path: string) => runtime.lstat(resolveLinks(runtime, path))?.mtime ?? 0;

  /** Returns the text to save for the host's renewal, or undefined if it changes nothing that is kept. */
  function renewal(realText: string | undefined, copyText: string): string | undefined {
    if (isText) return copyText;
    const [before, after] = [parseObject(realText) ?? {}, parseObject(copyText)!];
    const merged: Json = { ...before, ...merge?.(before, after) ?? after };
    const isSame = (one: Json) => JSON.stringify(one) === JSON.stringify(merged);
    if (isSame(before)) return undefined;
    return isSame(after) ? copyText : `${JSON.stringify(merged, null, 2)}\n`;
  }

  async function sync(): Promise<void> {
    const now = { real: textIn(runtime, real), copy: readCopy() };
    // A file that does not parse is being written, and the next look finds it whole.
    const hasChanged = (side: "real" | "copy") =>
      now[side] !== seen[side] && (isText ? now[side] : parseObject(now[side]));
    const isRealNewer = hasChanged("real") && (!hasChanged("copy") || timeOf(real) > timeOf(copy));
    if (isRealNewer) {
      await save(copy, now.real!);
      Object.assign(seen, { real: now.real, copy: now.real });
    } else if (hasChanged("copy")) {
      const text = renewal(now.real, now.copy!);
      if (text !== undefined) await save(resolveLinks(runtime, real), text);
      Object.assign(seen, { real: text ?? now.real, copy: now.copy });
    }
    warning = undefined;
  }

  let work = Promise.resolve();
  let isQueued = false;
  const look = () => {
    if (isQueued) return work;
    isQueued = true;
    return work = work.then(() => (isQueued = false, sync())).catch((error) => {
      warning = `The login could not be kept in step with ${quoted(real)}: ${messageOf(error)}`;
    });
  };
  await look();
  const stop = watchAndPoll(runtime, dirname(copy), look, POLL_MS);
  return {
    async finish() {
      stop();
      await look();
      return warning;
    },
  };
}
