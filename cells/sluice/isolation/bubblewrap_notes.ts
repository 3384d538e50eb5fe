import type { ExecResult } from "../../../core/process/exec.ts";
import { basename, join } from "../../../core/std/path.ts";
import { listFirst, quoted } from "../../../core/text.ts";
import { pushNotes } from "./bubblewrap_remotes.ts";
import { entryOf, TMP } from "./bubblewrap_tmp.ts";
import type { Site } from "./isolation.ts";
import { guarded, isInAny } from "./layers.ts";

const REFUSED = /read-only file ?system|\bEROFS\b/i;
const MISSING = /no such file|\bENOENT\b|not found|nonexistent|cannot find|does not exist/i;
const BUSY = /resource busy|\bEBUSY\b/i;
const OFFLINE =
  /network is unreachable|could not resolve|name resolution|failed to lookup|dns error|couldn't connect|connection refused|\b(ENETUNREACH|EAI_AGAIN|ENOTFOUND|ECONNREFUSED)\b/i;

const HOW =
  'To allow it, the operator adds the folder to "allow_paths"; or write it by name in a command of its own, which is held and then runs with allow.';

/** What the sandbox kept a command from doing, as far as its output shows, and what would let it through. */
export function notesFor(site: Site, result: ExecResult): string[] {
  const { output, exitCode } = result;
  const { runtime } = site.context;
  const lines = output.split("\n");
  const notes = pushNotes(site, result);

  const refused = pathsIn(lines.filter((line) => REFUSED.test(line)));
  if (refused.length > 0 && refused.every((path) => isInAny(site, guarded(site), path))) {
    const why = "the real project's repositories and Weir's home are never writable from a stage";
    notes.push(`The sandbox refused a write (${listFirst(refused, 2)}): ${why}.`);
  } else if (REFUSED.test(output) && (exitCode !== 0 || refused.length > 0)) {
    const readOnly = site.sandbox?.overlays.length
      ? "all but the workspace, the home and /tmp"
      : "all outside the workspace";
    const what = refused.length > 0 ? ` (${listFirst(refused, 2)})` : "";
    notes.push(
      `The sandbox refused a write: under bubblewrap ${readOnly} is read-only${what}. ${HOW}`,
    );
  }

  const hidden = pathsIn(lines.filter((line) => MISSING.test(line))).flatMap(entryOf)
    .filter((name) => name.length < 256 && !name.includes("\0"))
    .filter((name) => runtime.lstat(join(TMP, name)) && !runtime.lstat(join(site.tmp, name)));
  if (hidden.length > 0 && !isInAny(site, site.allowPaths, TMP)) {
    const real = join(TMP, hidden[0]);
    notes.push(
      `Under bubblewrap the stage has its own /tmp. The real ${real} appears there once a command names it. ` +
        'To change the real one, the operator adds it to "allow_paths".',
    );
  }

  const overlaid = site.overlaid.attached().map(({ path }) => path);
  const mounted = site.sandbox?.overlays.map(({ path }) => path) ?? [];
  const lacking = overlaid.filter((path) => !mounted.includes(join(site.workspace, path)));
  if (lacking.length > 0) {
    notes.push(
      `The real files of ${
        listFirst(lacking)
      } could not be shown, and status says why. A new stage would copy them.`,
    );
  }

  if (exitCode === 0) return notes;
  const busy = lines.filter((line) => BUSY.test(line));
  const stuck = overlaid.find((path) => busy.some((line) => line.includes(basename(path))));
  if (stuck !== undefined) {
    notes.push(
      `${
        quoted(stuck)
      } is a mount point, so it cannot be renamed. Copy it with "cp -a", then remove it with a line that begins with "rm -r".`,
    );
  }
  if (!site.settings.network && OFFLINE.test(output)) {
    notes.push('The stage has no network, because the setting "network" is false.');
  }
  if (/no new privileges|effective uid is not 0|must be (owned by uid 0|setuid)/i.test(output)) {
    notes.push(
      "Nothing gains privileges under bubblewrap, even with allow. Ask the operator to run it.",
    );
  }
  if (/kill: .*no such process/i.test(output)) {
    notes.push(
      site.sandbox?.keeper
        ? "Under bubblewrap a command sees only the processes that were started in the stage."
        : "Under bubblewrap a command sees only its own processes. job_stop ends a job.",
    );
  }
  return notes;
}

/** The last absolute path of each line: an earlier one is the script that complains. */
function pathsIn(lines: string[]): string[] {
  const paths = lines.flatMap((line) => line.match(/(?<![\w./])\/[^\s'"`:,’)]+/g)?.slice(-1) ?? []);
  return [...new Set(paths)];
}
