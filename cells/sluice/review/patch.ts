/** Changes as a patch in git's format. Text is carried as Latin-1, one character for each byte, so that it comes out exactly. */
import { Buffer } from "node:buffer";
import type { Hunk } from "../../../core/diff/mod.ts";
import { WeirError } from "../../../core/errors.ts";
import { encode, listFirst } from "../../../core/text.ts";
import { type Item, itemOf, NO_BYTES, sameContent } from "../stage/item.ts";
import { childOf } from "../stage/paths.ts";
import type { Stage } from "../stage/stage.ts";
import { type FileChange, hunksBetween } from "./file_change.ts";
import { findPatchTarget, type PatchTarget } from "./patch_target.ts";

const CONTEXT = 3;
const LFS_HEADER = "version https://git-lfs.github.com/spec/v1\n";

/** One `diff --git` section. Its paths are from the top of the repository, as git reads them. */
interface Section {
  from: string;
  to: string;
  before?: Item;
  after?: Item;
}

/**
 * Returns a patch that `git apply` accepts in the real folder, or throws if there can be none. A
 * patch cannot hold empty folders, or any permission but the executable bit.
 */
export async function patchOf(stage: Stage, files: readonly FileChange[]): Promise<Uint8Array> {
  const sections = sectionsOf(files, stage.record.outer?.prefix ?? "");
  const target = await findPatchTarget(stage, sections.flatMap(({ from, to }) => [from, to]));
  refuseConverted(sections, target);
  let text = "";
  for (const section of sections) text += await render(section, target);
  return Buffer.from(text, "latin1");
}

/** Removals come first, since a new file may need a removed one's name. */
function sectionsOf(files: readonly FileChange[], prefix: string): Section[] {
  const [removals, rest]: Section[][] = [[], []];
  for (const file of files) {
    const [before, after] = [file.before, file.after].map((item) =>
      item?.type === "folder" ? undefined : item
    );
    const [from, to] = [file.from ?? file.path, file.path].map((name) => childOf(prefix, name));
    if (before && before.type === after?.type) rest.push({ from, to, before, after });
    else {
      if (before) removals.push({ from, to: from, before });
      if (after) rest.push({ from: to, to, after });
    }
  }
  return [...removals, ...rest];
}

/** Weir runs none of a repository's filters, so it cannot know what git will compare a patch with. */
function refuseConverted(sections: readonly Section[], { conversions }: PatchTarget): void {
  const describe = (path: string, item?: Item) => {
    const conversion = conversions.get(path);
    if (item?.type !== "file" || !conversion || conversion === "filter=lfs") return [];
    if (conversion === "ident" && !Buffer.from(item.read()).includes("$Id:")) return [];
    return `${path} (${conversion})`;
  };
  const converted = sections.flatMap(({ from, to, before, after }) =>
    [describe(from, before), describe(to, after)].flat()
  );
  if (converted.length === 0) return;
  throw new WeirError(
    "refused",
    `Cannot make a patch: git converts ${listFirst([...new Set(converted)])} by an attribute, so ` +
      '"git apply" would fail or write something else. Land the changes with "weir apply", or name ' +
      "the other paths.",
  );
}

async function render({ from, to, before, after }: Section, target: PatchTarget): Promise<string> {
  const head = [];
  if (!before) head.push(`new file mode ${gitMode(after!)}`);
  else if (!after) head.push(`deleted file mode ${gitMode(before)}`);
  else if (gitMode(before) !== gitMode(after)) {
    head.push(`old mode ${gitMode(before)}`, `new mode ${gitMode(after)}`);
  }
  if (from !== to) head.push(`rename from ${quotePath(from)}`, `rename to ${quotePath(to)}`);

  const [old, now] = [before, after].map((item) => itemOf("file", 0, item?.read()));
  // git compares the patch with an LFS file's pointer. Only a binary patch can replace that whole.
  const isLfs = before?.type === "file" && target.conversions.get(from) === "filter=lfs";
  const hunks = sameContent(old, now) ? [] : isLfs ? undefined : hunksBetween(old, now);
  if (head.length === 0 && hunks?.length === 0) return "";
  const [a, b] = [quotePath(`a/${from}`), quotePath(`b/${to}`)];
  const mode = before && after && gitMode(before) === gitMode(after) ? ` ${gitMode(after)}` : "";
  const oldId = await blobId(isLfs ? await lfsPointer(old.read()) : before?.read(), target);
  const index = `index ${oldId}..${await blobId(after?.read(), target)}${mode}`;
  if (!hunks) head.push(index, "GIT binary patch", await literal(now.read()));
  else if (hunks.length > 0) {
    const names = [`--- ${before ? a : "/dev/null"}`, `+++ ${after ? b : "/dev/null"}`];
    head.push(index, ...names, unified(old, now, hunks).slice(0, -1));
  }
  return [`diff --git ${a} ${b}`, ...head, ""].join("\n");
}

function gitMode({ type, mode }: Item): string {
  return type === "link" ? "120000" : mode & 0o100 ? "100755" : "100644";
}

function quotePath(path: string): string {
  const bytes = Buffer.from(path).toString("latin1");
  const escaped = bytes.replace(
    /[^ !#-[\]-~]/g,
    (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`,
  );
  return escaped === bytes && !bytes.includes(" ") ? bytes : `"${escaped}"`;
}

function unified(before: Item, after: Item, hunks: readonly Hunk[]): string {
  const [old, now] = [before, after].map((item) =>
    Buffer.from(item.read()).toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? []
  );
  const ended = (line: string) =>
    line.endsWith("\n") ? line : `${line}\n\\ No newline at end of file\n`;
  const signed = (sign: string, lines: string[]) =>
    lines.map((line) => sign + ended(line)).join("");
  const endOf = (hunk: Hunk) => hunk.oldStart + hunk.oldLines;
  const range = (start: number, lines: number) => `${start + Math.sign(lines)},${lines}`;

  let text = "";
  for (let next = 0; next < hunks.length;) {
    const first = hunks[next];
    const start = Math.max(0, first.oldStart - CONTEXT);
    let [at, growth, body] = [start, 0, ""];
    do {
      const hunk = hunks[next++];
      body += signed(" ", old.slice(at, hunk.oldStart)) +
        signed("-", old.slice(hunk.oldStart, endOf(hunk))) +
        signed("+", now.slice(hunk.newStart, hunk.newStart + hunk.newLines));
      growth += hunk.newLines - hunk.oldLines;
      at = endOf(hunk);
    } while (next < hunks.length && hunks[next].oldStart - at <= 2 * CONTEXT);
    const end = Math.min(old.length, at + CONTEXT);
    const newStart = start + first.newStart - first.oldStart;
    text += `@@ -${range(start, end - start)} +${range(newStart, end - start + growth)} @@\n`;
    text += body + signed(" ", old.slice(at, end));
  }
  return text;
}

async function hexDigest(hash: PatchTarget["hash"], bytes: Uint8Array): Promise<string> {
  return Buffer.from(await crypto.subtle.digest(hash, bytes as BufferSource)).toString("hex");
}

/** The id of a missing file is all zeros. */
async function blobId(bytes: Uint8Array | undefined, { hash }: PatchTarget): Promise<string> {
  const content = bytes ?? NO_BYTES;
  const id = await hexDigest(hash, Buffer.concat([encode(`blob ${content.length}\0`), content]));
  return bytes ? id : "0".repeat(id.length);
}

/** What Git LFS stores in place of a file. It leaves an empty file and a pointer as they are. */
async function lfsPointer(bytes: Uint8Array): Promise<Uint8Array> {
  const isPointer = bytes.length < 1024 && Buffer.from(bytes).toString().startsWith(LFS_HEADER);
  if (bytes.length === 0 || isPointer) return bytes;
  const oid = await hexDigest("SHA-256", bytes);
  return encode(`${LFS_HEADER}oid sha256:${oid}\nsize ${bytes.length}\n`);
}

const BASE85 =
  "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";

/** Deflated, then in lines of up to 52 bytes: a letter for the length, and five digits for every four bytes. */
async function literal(bytes: Uint8Array): Promise<string> {
  const stream = new Blob([bytes as BlobPart]).stream();
  const deflating = stream.pipeThrough(new CompressionStream("deflate"));
  const deflated = Buffer.from(await new Response(deflating).arrayBuffer());
  let text = `literal ${bytes.length}\n`;
  for (let start = 0; start < deflated.length; start += 52) {
    const line = Buffer.alloc(52);
    const length = deflated.copy(line, 0, start, start + 52);
    text += BASE85[9 + length];
    for (let at = 0; at < length; at += 4) {
      for (let power = 4; power >= 0; power--) {
        text += BASE85[Math.floor(line.readUInt32BE(at) / 85 ** power) % 85];
      }
    }
    text += "\n";
  }
  return text;
}
