/** The questions between `q` and the end of a review. */
import type { ShownChange } from "../../../cells/sluice/data.ts";
import { count, listFirst } from "../../../core/text.ts";
import { changesWith } from "./answers.ts";
import type { Consent, Next, Question, State } from "./state.ts";

/** The accepted changes in files that the person has edited too, and has not yet said to merge. */
export function unmerged(state: State): ShownChange[] {
  return changesWith(state, "accept")
    .filter((change) => change.mergeable && !state.merges.has(change.path));
}

const isAllAccepted = (state: State) =>
  changesWith(state, "accept").length === state.changes.length;

/** Asks the next question that has no answer in `consent`, or ends the review. */
export function finish(state: State, consent: Consent = {}): Next {
  const due: Record<Question, boolean> = {
    // Commits land whole, so they are offered without `L` only when every change is accepted.
    commits: state.commits.length > 0 && isAllAccepted(state),
    merge: !state.request && unmerged(state).length > 0,
    drop: changesWith(state, "drop").length > 0,
  };
  const question = (Object.keys(due) as Question[]).find((one) => due[one] && !(one in consent));
  // The other questions wait until it is known what the commits leave pending.
  if (question && !consent.commits) {
    return { ...state, mode: { name: "question", question, consent } };
  }
  return { ...state, mode: { name: "reading" }, effect: { type: "finish", consent } };
}

export function wordingOf(state: State, question: Question): string {
  if (question === "drop") {
    return `Drop ${count(changesWith(state, "drop").length, "change")} from the stage?`;
  }
  if (question === "merge") {
    const paths = [...new Set(unmerged(state).map(({ path }) => path))];
    return `Merge with your own edits to ${listFirst(paths, 1)}?`;
  }
  const warnings = state.commits.flatMap((commit) => commit.warnings);
  const warning = warnings.length > 0 ? `Warning: ${listFirst(warnings, 2)} ` : "";
  const commits = count(state.commits.length, "commit");
  if (isAllAccepted(state)) return `${warning}Land ${commits} on your branch, and then the rest?`;
  const unwanted = changesWith(state, "drop").length > 0 ? "chose to drop" : "have not accepted";
  return `${warning}Land ${commits} whole, even what you ${unwanted}?`;
}
