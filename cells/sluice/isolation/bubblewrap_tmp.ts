/**
 * The sandbox's /tmp is the stage's own, because programs write there whatever TMPDIR says. That
 * would hide the projects and programs kept in the real one, so each of its entries that a command
 * names is shown, read-only, from then on.
 */
import { errorCode } from "../../../core/errors.ts";
import { createFile, namesIn, resolveLinks } from "../../../core/files.ts";
import { below } from "../../../core/platform.ts";
import type { ExecRequest } from "../../../core/process/exec.ts";
import type { Runtime, Stat } from "../../../core/runtime/mod.ts";
import { join } from "../../../core/std/path.ts";
import type { Site } from "./isolation.ts";
import { type Layer, readOnly } from "./layers.ts";

export const TMP = "/tmp";

/** A mount point has a mode that tells it from what a command made. */
const STUB = { folder: 0o500, file: 0o400 };

/** The mounts for /tmp, given the sandbox's other `layers`. */
export function tmpLayers(site: Site, request: ExecRequest, layers: readonly Layer[]): Layer[] {
  const { runtime } = site.context;
  if (runtime.lstat(TMP)?.type !== "folder") return [];
  const needed = layers.flatMap(({ path }) => entryOf(path));
  const stubs = namesIn(runtime, site.tmp).filter((name) => isStub(runtime, join(site.tmp, name)));
  const names = new Set([...needed, ...stubs, ...namedBy(site, request)]);

  const shown = [{ path: TMP, source: site.tmp }] as Layer[];
  for (const name of names) {
    const [real, staged] = [join(TMP, name), join(site.tmp, name)];
    const type = runtime.lstat(real)?.type;
    if (!type) {
      if (stubs.includes(name)) runtime.remove(staged);
      continue;
    }
    const own = runtime.lstat(staged) !== undefined && !stubs.includes(name);
    if (!runtime.lstat(staged)) makeStub(runtime, real, staged, type);
    if (type === "link") entryOf(resolveLinks(runtime, real)).forEach((name) => names.add(name));
    else if (!own || needed.includes(name)) shown.push(readOnly(real));
  }
  return shown;
}

/** The entry of /tmp that a path lies in, if it does. */
export function entryOf(path: string): string[] {
  const rest = below("linux", TMP, path);
  return rest ? [rest.split("/")[0]] : [];
}

function namedBy(site: Site, { line, shell = "", env }: ExecRequest): string[] {
  const { runtime } = site.context;
  const mayReach = (text = "") => text.includes(TMP) || text.includes("../");
  const text = [line, shell, ...Object.values({ ...runtime.environment(), ...env })]
    .filter(mayReach).join(" ");
  if (text === "") return [];
  const words = new Set(text.split(/[^\w.-]+/));
  return runtime.list(TMP).filter((name) =>
    words.has(name) || /[^\w.-]/.test(name) && text.replaceAll("\\", "").includes(name)
  );
}

function isStub(runtime: Runtime, path: string): boolean {
  const stat = runtime.lstat(path);
  if (stat?.type === "file") return stat.mode === STUB.file && stat.size === 0;
  return stat?.type === "folder" && stat.mode === STUB.folder && runtime.list(path).length === 0;
}

function makeStub(runtime: Runtime, real: string, path: string, type: Stat["type"]): void {
  try {
    if (type === "link") runtime.makeLinks([{ path, target: runtime.readLink(real) }]);
    else if (type === "folder") runtime.makeFolder(path, { mode: STUB.folder });
    else createFile(runtime, path, "", STUB.file);
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
  }
}
