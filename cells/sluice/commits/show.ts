/** Commits as data and as text. */
import { count, shorten, visible } from "../../../core/text.ts";
import { itemsOf } from "../git/run.ts";
import { listed } from "../listing.ts";
import type { Commit, CommitFile } from "./data.ts";
import type { History } from "./history.ts";
import {
  againstFirstParent,
  isSigned,
  type LoggedChange,
  type LoggedCommit,
  shortId,
} from "./log.ts";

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
export async function diffOf({ scratch }: History, commit: LoggedCommit): Promise<string[]> {
  const args = ["diff-tree", "--patch", "--find-renames", "--root", "--no-commit-id", "--stdin"];
  return itemsOf(await scratch.git(args, { input: againstFirstParent(commit) })).map(visible);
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
export function signatureNotes({ real }: History, signed: readonly boolean[]): string[] {
  if (!real.isOn("commit.gpgsign") || signed.length === 0) return [];
  const unsigned = signed.filter((has) => !has).length;
  if (unsigned === 0) return ["Every one of these commits is signed. Weir does not verify that."];
  const which = unsigned === signed.length
    ? "these"
    : `${unsigned} of ${count(signed.length, "commit")}`;
  return [
    `You sign your commits, but ${which} are not signed. Once they have landed, ` +
    `"git rebase --gpg-sign --force-rebase --autostash HEAD~${signed.length}" signs them.`,
  ];
}
