/** Pushes to a repository on this machine. In the home's layer, one would succeed and publish nothing. */
import type { ExecResult } from "../../../core/process/exec.ts";
import { join, resolve } from "../../../core/std/path.ts";
import { quoted } from "../../../core/text.ts";
import type { Finding } from "../gate/finding.ts";
import { statGitFile } from "../git/files.ts";
import { locateGit } from "../git/locate.ts";
import { findOuter } from "../git/outer.ts";
import { hasGit, itemsOf, tryGit } from "../git/run.ts";
import { writtenFinder } from "./home.ts";
import type { Site } from "./isolation.ts";

const isPush = ({ category, part }: Finding) =>
  category === "publish" && /\bgit\b.*\bpush\b/.test(part);

/** Returns the findings, with the project's local remotes as the paths that a push writes. */
export async function withLocalRemotes(site: Site, findings: Finding[]): Promise<Finding[]> {
  const writes = findings.some(isPush) ? await localRemotes(site) : [];
  if (writes.length === 0) return findings;
  return findings.map((finding) => isPush(finding) ? { writes, ...finding } : finding);
}

/** Only the real repository is asked, because the stage's could name any folder as a remote. */
async function localRemotes(site: Site): Promise<string[]> {
  const [{ runtime }, top] = [site.context, topOf(site)];
  const git = hasGit(runtime) && locateGit(runtime, top);
  if (!git) return [];
  const { stdout } = await tryGit(runtime, { gitDir: git.own, top }, ["remote", "--verbose"]);
  return itemsOf(stdout).flatMap((line) => /\t(.+) \(push\)$/.exec(line)?.[1] ?? [])
    .map((url) => pathOf(top, url))
    .flatMap((path) => [locateGit(runtime, path)?.common ?? path, `${path}.git`])
    .filter((path) => statGitFile(runtime, join(path, "objects"))?.type === "folder");
}

function topOf({ context, workspace }: Site): string {
  return findOuter(context.runtime, workspace)?.root ?? workspace;
}

/** The URL of another machine gives a path that does not exist. */
function pathOf(top: string, url: string): string {
  return resolve(top, url.replace(/^file:\/\//, ""));
}

/** Says so if git reports a push to a local repository that the sandbox did not open. */
export function pushNotes(site: Site, { output }: ExecResult): string[] {
  const url = /^To ((?:file:|\.{0,2}\/).*)$/m.exec(output)?.[1];
  if (url === undefined) return [];
  const path = pathOf(topOf(site), url);
  const how =
    'To push there, the operator adds it to "allow_paths". An allowed "git push" also reaches the remotes of the real project.';
  if (writtenFinder(site)(path)) {
    return [
      `Commands have written to the stage's own copy of ${
        quoted(path)
      }. That does not reach the real repository. ${how}`,
    ];
  }
  const isRefused = output.includes("unable to create temporary object directory");
  return isRefused ? [`Under bubblewrap ${quoted(path)} is read-only. ${how}`] : [];
}
