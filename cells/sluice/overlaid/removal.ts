/** Lets a command remove an overlaid folder, which is a mount point. */
import { below } from "../../../core/platform.ts";
import { listCommands } from "../../../core/shell/mod.ts";
import { resolve } from "../../../core/std/path.ts";
import { quoted } from "../../../core/text.ts";
import type { Site } from "../isolation/isolation.ts";
import { isWithin } from "../stage/paths.ts";

/**
 * A mount point cannot be removed. So if a line begins with `rm -r` of an overlaid folder, the
 * folder is first made an ordinary one, which is also far quicker.
 */
export function detachRemoved({ overlaid, workspace }: Site, line: string, cwd: string): void {
  if (overlaid.all.length === 0 || !/^\s*rm\s/.test(line)) return;
  const [{ args = [] } = {}] = listCommands(line).commands;
  const words = args.filter(({ literal }) => literal).map(({ value }) => value);
  const options = words.filter((value) => value.startsWith("-"));
  const isPlain = options.every((value) => /^(-[rRfv]+|--(recursive|force|verbose)?)$/.test(value));
  if (!isPlain || !options.some((value) => /^-\w*[rR]|^--recursive/.test(value))) return;
  // `rm` refuses `.` and `..`, and elsewhere in a path `..` may follow a link.
  const targets = words.filter((value) => !/^[-~]|^$|(^|\/)\.\/*$|(^|\/)\.\.(\/|$)/.test(value))
    .flatMap((value) => below("linux", workspace, resolve(workspace, cwd, value)) ?? []);
  for (const { path } of overlaid.attached()) {
    if (targets.some((target) => isWithin(path, target))) overlaid.detach(path);
  }
}

/** Makes each folder that a command has emptied an ordinary one. Returns notes for its result. */
export function detachEmptied({ overlaid }: Site): string[] {
  return overlaid.attached().filter(({ path }) => overlaid.isEmptied(path)).map(({ path }) => {
    overlaid.detach(path);
    return `${quoted(path)} was a mount point, which can be emptied but not removed. ` +
      "It is an ordinary folder now, so run a command again if it failed for that reason.";
  });
}
