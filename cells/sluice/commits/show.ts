/** Commits as data and as text. */
import { count, encode, shorten, visible } from "../../../core/text.ts";
import { itemsOf, runGit } from "../git/run.ts";
import { listed } from "../listing.ts";
import { textOf } from "../review/text_of.ts";
import type { Commit, CommitFile } from "./data.ts";
import type { CommitHistory } from "./history.ts";
import {
  againstFirstParent,
  isSigned,
  type LoggedChange,
  type LoggedCommit,
  shortId,
} from "./log.ts";
import { Versions } from "./versions.ts";

export function commitData(commit: LoggedCommit, warnings: string[]): Commit {
  const { id, subject, message, author, at, changes } = commit;
  return {
    id,
    subject: visible(subject),
    message,
    author: visible(author),
    at,
    signed: isSigned(commit),
    files: changes.map(fileData),
    warnings,
  };
}

function fileData({ path, from, to, added, removed }: LoggedChange): CommitFile {
  return { path, kind: !from ? "create" : to ? "edit" : "delete", added, removed };
}

/** Returns a commit's unified diff, as lines that are safe to print. */
export async function diffOf(history: CommitHistory, commit: LoggedCommit): Promise<string[]> {
  const { scratch } = history;
  // Git calls a script with one NUL, or in UTF-16, binary. A reader must see it all the same.
  const uncounted = commit.changes.filter(({ added, removed }) => added + removed === 0);
  const versions = uncounted.length > 0 ? await Versions.read(history, uncounted) : undefined;
  const rules = uncounted.filter(({ to }) => textOf(versions!.item(to)))
    .map(({ path }) =>
      `/${path.replace(/[^\w./-]/gu, (char) => "?".repeat(encode(char).length))} diff\n`
    );
  const place = {
    ...scratch.place,
    settings: [
      ...scratch.place.settings!,
      "core.quotePath=false",
      `core.attributesFile=${scratch.file(rules.join(""))}`,
    ],
  };
  const args = ["diff-tree", "--patch", "--find-renames", "--root", "--no-commit-id", "--stdin"];
  const from = scratch.file(againstFirstParent(commit));
  return itemsOf(await runGit(scratch.runtime, place, args, { from })).map(visible);
}

export function commitLine({ id, subject }: { id: string; subject: string }): string {
  return `${shortId(id)} ${shorten(subject, 200)}`;
}

/** The whole message is shown, because it lands too. With its diff, so is every file. */
export function commitText(commit: Commit): string {
  const { id, subject, message, author, at, signed, files, warnings, diff } = commit;
  const body = message.trim().split(/\n\s*\n/).slice(1).join("\n\n");
  const fileLine = ({ path, kind, added, removed }: CommitFile) =>
    `${kind.padEnd(6)} ${visible(path)}  +${added} -${removed}`;
  const details = [
    `${author}, ${at.slice(0, 16).replace("T", " ")}${signed ? ", signed" : ""}`,
    ...body ? body.split("\n").map((line) => `| ${visible(line)}`) : [],
    ...listed(files, fileLine, diff ? Infinity : undefined),
    ...warnings.map((warning) => `Warning: ${warning}`),
  ];
  return [`${shortId(id)} ${subject}`, ...details.map((line) => `  ${line}`), ...diff ?? []]
    .join("\n");
}

/** For a person who signs their commits, says whether these are signed. */
export function signatureNotes({ real }: CommitHistory, signed: readonly boolean[]): string[] {
  if (!real.isOn("commit.gpgsign") || signed.length === 0) return [];
  const unsigned = signed.filter((has) => !has).length;
  if (unsigned === 0) return ["Every one of these commits is signed. Weir does not verify that."];
  const which = unsigned === signed.length
    ? "these"
    : `${unsigned} of ${count(signed.length, "commit")}`;
  return [`You sign your commits, but ${which} are not signed.`];
}
