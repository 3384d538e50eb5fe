/**
 * Lets the person edit a staged file. The editor gets a copy, because an editor runs the linters and
 * the git settings that it finds around a file, and in the stage those are the agent's.
 */
import { messageOf, WeirError } from "../../../core/errors.ts";
import { createFile, makePrivateFolder } from "../../../core/files.ts";
import { join } from "../../../core/std/path.ts";
import { quoted, randomName } from "../../../core/text.ts";
import type { Invocation } from "../invocation.ts";
import type { OpenedStage } from "../open.ts";
import { runSetting } from "../pager.ts";

/** The editors that take `+LINE` before a file. */
const TAKES_LINE = /^(\S*\/)?(vi|vim|nvim|nano|emacs|emacsclient|micro|kak|joe|mg)(\s|$)/;

export async function editStaged(
  invocation: Invocation,
  { sluice, options, settings: { runtime, home } }: OpenedStage,
  path: string,
  line: number,
): Promise<void> {
  const { host } = invocation;
  const editor = host.preference("VISUAL") || host.preference("EDITOR") || "vi";
  const folder = join(home, "reviews", `edit-${randomName()}`);
  const copy = join(folder, path.split("/").at(-1)!);
  let isEdited = false;
  try {
    await sluice.revise(path, async (staged) => {
      makePrivateFolder(runtime, folder);
      createFile(runtime, copy, staged);
      const args = TAKES_LINE.test(editor) ? [`+${line}`, copy] : [copy];
      const status = await runSetting(invocation, runtime, editor, { args });
      const edited = runtime.read(copy, { regular: true });
      isEdited = edited.length !== staged.length || edited.some((byte, at) => byte !== staged[at]);
      if (status === 0) return edited;
      throw new WeirError("failed", `The editor ${quoted(editor)} ended with status ${status}.`);
    }, { signal: options.signal });
  } catch (error) {
    if (isEdited) throw new WeirError("failed", `${messageOf(error)} Your text is kept in ${copy}`);
    runtime.remove(folder, { recursive: true });
    throw error;
  }
  runtime.remove(folder, { recursive: true });
}
