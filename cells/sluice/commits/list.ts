/** `commits` shows the commits that were made in the stage. */
import { WeirError } from "../../../core/errors.ts";
import type { Answer } from "../../../core/result.ts";
import { count, listFirst, quoted } from "../../../core/text.ts";
import { branchNotes, mayHaveCommits } from "../git/notes.ts";
import { branchName, describeBranch } from "../git/refs.ts";
import { hasMoved } from "../git/work.ts";
import type { Project } from "../project.ts";
import type { Stage } from "../stage/stage.ts";
import type { Commits, CommitsOptions } from "./data.ts";
import { type CommitHistory, openHistory } from "./history.ts";
import type { LoggedCommit } from "./log.ts";
import { markListed, seenBy } from "./seen.ts";
import { commitData, commitText, diffOf, signatureNotes } from "./show.ts";
import { examine } from "./warnings.ts";

const NO_COMMITS = "The stage has no commits of its own.";

export async function commits(project: Project, options: CommitsOptions): Promise<Answer<Commits>> {
  const answer = await project.withStage(options, async (stage): Promise<Answer<Commits>> => {
    using history = stage && mayHaveCommits(stage)
      ? await openHistory(stage, options.signal)
      : undefined;
    const chosen = choose(history?.commits ?? [], options.commit);
    const notes = stage ? nestedNotes(stage) : [];
    const answer = history && chosen.length > 0
      ? await describe(history, chosen, notes, options)
      : { text: [NO_COMMITS, ...notes].join("\n"), data: { commits: [], notes } };
    // Showing one commit of several leaves the reader's mark as it is. A reader with no mark gets
    // an empty one, so that the others cannot land unseen.
    const isWhole = chosen.length === (history?.commits.length ?? 0);
    if (stage && !options.peek && (isWhole || !seenBy(stage, options.session))) {
      await markListed(stage, options.session, isWhole ? chosen.at(-1)?.id : undefined);
    }
    return answer;
  });
  return project.withNotices(answer);
}

function choose(all: LoggedCommit[], prefix: string | undefined): LoggedCommit[] {
  if (prefix === undefined) return all;
  const found = all.filter(({ id }) => id.startsWith(prefix.toLowerCase()));
  if (found.length === 1) return found;
  const which = found.length === 0 ? "none of the stage's commits has" : "several commits have";
  throw new WeirError("usage", `Cannot show ${quoted(prefix)}: ${which} an id that starts so.`);
}

async function describe(
  history: CommitHistory,
  chosen: readonly LoggedCommit[],
  more: readonly string[],
  options: CommitsOptions,
): Promise<Answer<Commits>> {
  const findings = await examine(history);
  const commits = [];
  for (const logged of chosen) {
    const commit = commitData(logged, findings.warnings.get(logged.id)!);
    if (options.patch || options.commit !== undefined) commit.diff = await diffOf(history, logged);
    commits.push(commit);
  }
  const notes = [
    ...findings.notes,
    ...findings.obstacles.slice(0, 3).map((cause) => `They cannot land: ${cause}.`),
    ...signatureNotes(history, commits.map(({ signed }) => signed)),
    ...branchNotes(history.stage),
    ...more,
  ];
  const { ref } = history.real.head;
  const total = `${count(history.commits.length, "commit")} to land on ${describeBranch(ref)}.`;
  return {
    text: [...commits.map(commitText), [total, ...notes].join("\n")].join("\n\n"),
    data: { commits, branch: ref && branchName(ref), notes },
  };
}

/** Only the repository at the top has its commits landed. */
export function nestedNotes(stage: Stage): string[] {
  const { repositories } = stage.record;
  const moved = [];
  for (const repository of repositories.filter(({ path }) => path !== "")) {
    if (hasMoved(stage, repository)) moved.push(repository.path);
  }
  const notes = repositories.some(({ path }) => path === "")
    ? []
    : ["No git repository was copied to the top of the stage, so no commit can land."];
  if (moved.length === 0) return notes;
  return [
    ...notes,
    `Commits in a submodule or a nested repository cannot land: ${listFirst(moved)}. ` +
    "Apply their changes as files, or make that folder the workspace.",
  ];
}
