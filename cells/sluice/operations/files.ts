/** Reading and editing staged files, for an agent whose own tools would reach the real ones. */
import { Buffer } from "node:buffer";
import { isBinary, merge } from "../../../core/diff/mod.ts";
import { causeOf, errorCode, WeirError } from "../../../core/errors.ts";
import { absolute, createFile, replaceWith } from "../../../core/files.ts";
import { followLinks } from "../../../core/links.ts";
import { below } from "../../../core/platform.ts";
import type { Answer } from "../../../core/result.ts";
import type { Runtime, Stat } from "../../../core/runtime/mod.ts";
import { basename, dirname, isAbsolute, join, relative } from "../../../core/std/path.ts";
import {
  count,
  decode,
  formatBytes,
  MODEL_LIMIT,
  quoted,
  shorten,
  visible,
} from "../../../core/text.ts";
import type { ToolCall } from "../../../core/tool.ts";
import type { FileRead, FileWritten } from "../data.ts";
import type { Site } from "../isolation/isolation.ts";
import type { View } from "../overlaid/view.ts";
import type { Project } from "../project.ts";
import { childOf, fold } from "../stage/paths.ts";
import type { VerbOptions } from "../verbs.ts";
import { withReadyStage } from "./acquire.ts";

interface Target {
  path: string;
  /** Its file on disk. In an overlaid folder that may be the real one, which must only be read. */
  full: string;
  stat?: Stat;
  /** The overlaid folder that it is in. */
  view?: View;
}

const LARGEST_BYTES = 64 * 1024 * 1024;
const WIDTH = 2000;

type Refuse = (cause: string) => WeirError;

function refusal(action: string, path: string): Refuse {
  return (cause) => new WeirError("usage", `Cannot ${action} ${quoted(path)}: ${cause}.`);
}

/** Follows a path through the stage's links. One that names the real workspace leads to the stage, and any other way out is refused. */
export async function resolveInStage(
  project: Project,
  site: Site,
  action: string,
  given: string,
): Promise<Target> {
  // Opening a view takes a process, so it is done only once the path is seen to need one.
  for (const views: View[] = [];;) {
    const target = resolveWith(project, site, views, action, given);
    if (!("needs" in target)) return target;
    views.push(await (await import("../overlaid/view.ts")).View.of(site.overlaid, target.needs));
  }
}

function resolveWith(
  project: Project,
  { tree, overlaid, context: { runtime } }: Site,
  views: readonly View[],
  action: string,
  given: string,
): Target | { needs: string } {
  let needs: string | undefined;
  function targetAt(path: string): Target {
    const root = overlaid.holding(path)?.path;
    const view = views.find((view) => view.root === root);
    if (!view) needs ??= root;
    const found = view ? view.locate(path) : join(tree, path);
    const stat = found === undefined ? undefined : runtime.lstat(found);
    return { path, full: found ?? join(tree, path), stat, view };
  }

  const refuse = refusal(action, given);
  const meant = given.startsWith("~/") ? absolute(runtime, given) : given;
  const start = below(runtime.os, tree, meant) ?? project.inside(action, meant);
  const full = followLinks(tree, start, (link) => {
    const path = below(runtime.os, tree, link);
    if (path === undefined) throw refuse("it leads out of the workspace");
    const found = targetAt(path);
    const target = found.stat?.type === "link" ? runtime.readLink(found.full) : undefined;
    if (target === undefined || !isAbsolute(target)) return target;
    const inside = below(runtime.os, tree, target) ?? project.locate(target);
    if (inside === undefined) throw refuse(`the link ${quoted(path)} leads out of the workspace`);
    return relative(dirname(link), join(tree, inside));
  });
  if (full === undefined) throw refuse("its links form a loop");
  const path = below(runtime.os, tree, full);
  if (path === undefined) throw refuse("it leads out of the workspace");
  const target = targetAt(path);
  return needs === undefined ? target : { needs };
}

/** How the log names each action, and whether it changes the file. */
const ACTIONS = {
  read: { event: "read", writes: false },
  write: { event: "wrote", writes: true },
  edit: { event: "edited", writes: true },
} as const;

/** Runs `work` under the lock, so that two edits of one file do not undo each other. */
async function onFile<Data>(
  project: Project,
  action: keyof typeof ACTIONS,
  given: string,
  call: ToolCall | VerbOptions,
  work: (target: Target, refuse: Refuse) => Answer<Data> | Promise<Answer<Data>>,
): Promise<Answer<Data>> {
  const refuse = refusal(action, given);
  const { event, writes } = ACTIONS[action];
  const answer = await withReadyStage(project, { ...call, writes }, async (stage, { site }) => {
    const recorder = await project.recorder();
    try {
      const target = await resolveInStage(project, site, action, given);
      const answer = await work(target, refuse);
      const { path } = target;
      project.store.log({ event, detail: path || "." });
      const isOperator = !("operator" in call) || call.operator;
      const label = `${action} ${path}${isOperator ? " (by the operator)" : ""}`;
      if (writes) await recorder.recordCall(stage, { label, others: [], paths: [path] });
      return answer;
    } catch (error) {
      throw errorCode(error) ? refuse(causeOf(error)) : error;
    }
  });
  return project.withNotices(answer);
}

function textOf(project: Project, { full, stat }: Target, refuse: Refuse): Buffer {
  if (!stat) throw refuse("the stage has no such file");
  if (stat.type === "folder") throw refuse("it is a folder");
  if (stat.type !== "file") throw refuse("it is not a file");
  if (stat.size > LARGEST_BYTES) {
    throw refuse(`it is over ${formatBytes(LARGEST_BYTES)}, so use a command`);
  }
  const bytes = Buffer.from(project.context.runtime.read(full, { regular: true }));
  if (isBinary(bytes)) throw refuse(`it is a binary file of ${formatBytes(bytes.length)}`);
  return bytes;
}

function linesOf(bytes: Uint8Array): string[] {
  const lines = decode(bytes).match(/[^\n]*\n|[^\n]+/g) ?? [];
  return lines.map((line) => line.replace(/\r?\n$/, ""));
}

function entriesOf({ context: { runtime } }: Project, { path, full, view }: Target): string[] {
  const locate = (name: string) => view?.locate(childOf(path, name)) ?? join(full, name);
  const isFolder = (name: string) => runtime.lstat(locate(name))?.type === "folder";
  return (view?.list(path) ?? runtime.list(full)).sort().map((name) =>
    visible(name) + (isFolder(name) ? "/" : "")
  );
}

function cut(line: string): string {
  const over = line.length - WIDTH;
  return over > 0 ? `${line.slice(0, WIDTH)}… [${over} more characters]` : line;
}

export function read(
  project: Project,
  input: { path: string; offset?: number; limit?: number },
  call: ToolCall,
): Promise<Answer<FileRead>> {
  const { offset = 1, limit = Infinity } = input;
  return onFile(project, "read", input.path, call, (target, refuse) => {
    const isFolder = target.stat?.type === "folder";
    const all = isFolder ? entriesOf(project, target) : linesOf(textOf(project, target, refuse));
    if (offset > Math.max(1, all.length)) throw refuse(`it has only ${count(all.length, "line")}`);
    const [lines, shown]: string[][] = [[], []];
    let room = MODEL_LIMIT - 1000;
    for (let index = offset - 1; index < all.length && lines.length < limit; index++) {
      const line = cut(all[index]);
      if ((room -= line.length + 8) < 0) break;
      lines.push(line);
      shown.push(isFolder ? line : `${index + 1}\t${line}`);
    }
    const next = offset + lines.length;
    if (next <= all.length) {
      const rest = `${all.length - next + 1} more of ${count(all.length, "line")}`;
      shown.push(`[${rest}: read on with offset ${next}]`);
    }
    return {
      text: shown.join("\n") || "[empty]",
      data: { path: target.path, lines, total: all.length },
    };
  });
}

/** Replaces a file whole, keeping its mode. */
async function put(
  { store, context: { bus, runtime } }: Project,
  { path, full, stat, view }: Target,
  bytes: Uint8Array,
): Promise<FileWritten> {
  const mode = stat?.mode ?? 0o644;
  if (view) await view.write(path, bytes, mode);
  else {
    runtime.makeFolder(dirname(full), { recursive: true });
    // The draft is outside the tree, so that a crash leaves nothing there for git to add.
    const draft = join(store.folder, "writing");
    runtime.remove(draft);
    const write = () => createFile(runtime, draft, bytes, mode);
    await replaceWith(runtime, stat ? asListed(runtime, full) : full, write, draft);
  }
  bus.emit("sluice:written", { path });
  return { path, bytes: bytes.length };
}

/** Where the disk ignores case, replacing `readme` under the name `README` would also rename it. */
function asListed(runtime: Runtime, full: string): string {
  const name = basename(full);
  // Listing a large folder takes longer than the write, so first see whether another case finds the file.
  const otherCase = name === name.toUpperCase() ? name.toLowerCase() : name.toUpperCase();
  if (/^[ -~]+$/.test(name) && !runtime.lstat(join(dirname(full), otherCase))) return full;
  const names = runtime.list(dirname(full));
  if (names.includes(name)) return full;
  return join(dirname(full), names.find((other) => fold(other) === fold(name)) ?? name);
}

function caveat({ path }: FileWritten): string {
  return /(^|\/)\.git(\/|$)/i.test(path)
    ? " Nothing under .git is ever applied, and a sync may replace it."
    : "";
}

export function write(
  project: Project,
  input: { path: string; content: string },
  call: ToolCall,
): Promise<Answer<FileWritten>> {
  return onFile(project, "write", input.path, call, async (target, refuse) => {
    if (target.stat && target.stat.type !== "file") throw refuse("it is not a file");
    const data = await put(project, target, Buffer.from(input.content));
    const did = `${target.stat ? "Replaced" : "Created"} ${quoted(data.path)}`;
    return { text: `${did} in the stage (${formatBytes(data.bytes)}).${caveat(data)}`, data };
  });
}

export function edit(
  project: Project,
  input: { path: string; old_string: string; new_string: string; replace_all?: boolean },
  call: ToolCall,
): Promise<Answer<FileWritten>> {
  return onFile(project, "edit", input.path, call, async (target, refuse) => {
    // As Latin-1 each byte is a character, so whatever the file holds elsewhere comes through exactly.
    const text = textOf(project, target, refuse).toString("latin1");
    // A read shows no line endings, so in a CRLF file a newline means one of those.
    const isCrlf = text.includes("\r\n") && !/(?<!\r)\n/.test(text) &&
      !input.old_string.includes("\r");
    const asStored = (part: string) =>
      Buffer.from(isCrlf ? part.replace(/\r?\n/g, "\r\n") : part).toString("latin1");
    const replacement = asStored(input.new_string);
    const pieces = text.split(asStored(input.old_string));
    const found = pieces.length - 1;
    if (found === 0) {
      const sought = shorten(input.old_string, 80);
      throw refuse(`it does not hold "${sought}". Read it again, and copy the text exactly`);
    }
    if (found > 1 && !input.replace_all) {
      throw refuse(
        `old_string is there ${found} times. Give more of the text around it, or set replace_all`,
      );
    }
    const data = await put(project, target, Buffer.from(pieces.join(replacement), "latin1"));
    return {
      text: `Made ${count(found, "replacement")} in ${quoted(data.path)} in the stage.${
        caveat(data)
      }`,
      data,
    };
  });
}

/** The stage is not locked while `change` runs, so what was written meanwhile is merged with its result. */
export async function revise(
  project: Project,
  path: string,
  change: (bytes: Uint8Array) => Promise<Uint8Array>,
  options: VerbOptions,
): Promise<Answer<FileWritten>> {
  const given = project.inside("edit", path, options.cwd);
  const { data: before } = await onFile(project, "read", given, options, (target, refuse) => ({
    text: "",
    data: textOf(project, target, refuse),
  }));
  const after = await change(new Uint8Array(before));
  if (before.equals(after)) {
    return { text: `${quoted(given)} is unchanged.`, data: { path: given, bytes: before.length } };
  }
  return await onFile(project, "edit", given, options, async (target, refuse) => {
    const result = merge(before, after, textOf(project, target, refuse));
    if ("conflicts" in result) {
      const cause = "the same lines changed in the stage meanwhile";
      throw new WeirError("refused", `Cannot save ${quoted(given)}: ${cause}.`);
    }
    const data = await put(project, target, result.merged);
    return { text: `Saved ${quoted(data.path)} in the stage.`, data };
  });
}
