/** Verbs that may have to wait for the operator's approval. */
import { WeirError } from "../../../core/errors.ts";
import type { Answer } from "../../../core/result.ts";
import { listFirst, visible } from "../../../core/text.ts";
import type { ToolCall } from "../../../core/tool.ts";
import type { ShownChange } from "../data.ts";
import type { Project, StageOptions } from "../project.ts";
import { type FileChange, filesWith } from "../review/file_change.ts";
import { reviewText } from "../review/review_text.ts";
import { IN_FULL, showFile } from "../review/show.ts";
import type { Stage } from "../stage/stage.ts";
import type { VerbOptions } from "../verbs.ts";

/** `call` is set when a tool was called. */
export type Asking = VerbOptions & { call?: ToolCall };

/** What a person would be agreeing to. `identity` changes whenever that does. */
interface Question {
  title: string;
  subject?: string;
  detail: string;
  /** The changes, when the person may agree to only some of them. */
  parts?: ShownChange[];
  /** What else `detail` says. */
  notes?: string[];
  identity: string;
}

/** A verb that is ready to act. It has no question when there is nothing to agree to. */
interface Proposal<Data> {
  question?(): Question;
  act(): Answer<Data> | Promise<Answer<Data>>;
}

/**
 * Acts on a proposal. The lock is released while a person thinks, so the proposal is made again and
 * compared. If they agree to only some parts, it is made again with the ids of those.
 */
export async function decide<Data>(
  project: Project,
  options: Asking & StageOptions,
  propose: (
    stage: Stage | undefined,
    only?: readonly string[],
  ) => Proposal<Data> | Promise<Proposal<Data>>,
): Promise<Answer<Data>> {
  const { call } = options;
  const asks = project.needsApproval(call);
  const asked = asks
    ? await project.withStage(options, async (stage) => (await propose(stage)).question?.())
    : undefined;
  const seconds = project.settings.approval_seconds;
  const only = asked && await project.context.approvals.requireSome(call!, { ...asked, seconds });

  const answer = await project.withStage(options, async (stage) => {
    const proposal = await propose(stage, only);
    if (only) {
      // No comparison is needed: selecting by id refuses a change that was edited meanwhile.
      const { text, data } = await proposal.act();
      const share = `${only.length} of the ${asked!.parts!.length} changes`;
      return {
        text: `The operator approved only ${share}. The others stay pending.\n${text}`,
        data,
      };
    }
    if (!asks || proposal.question?.().identity === asked?.identity) return await proposal.act();
    throw new WeirError(
      "refused",
      "The stage changed while the operator was asked, so nothing was done. Review it again.",
    );
  });
  return project.withNotices(answer);
}

/**
 * Returns these changes as the parts of a question. They have extra context, because the review
 * screen cannot fetch more for a request.
 */
export function partsOf(files: readonly FileChange[], numbers: ReadonlySet<number>): ShownChange[] {
  return files.flatMap((file) => showFile(file, { ...IN_FULL, context: 20 }))
    .filter(({ number }) => numbers.has(number));
}

/** A question about changes: these numbers, or all. */
export function aboutChanges(
  title: string,
  files: readonly FileChange[],
  numbers?: ReadonlySet<number>,
): Question {
  const isChosen = ({ number }: { number: number }) => numbers?.has(number) ?? true;
  const touched = numbers ? filesWith(files, numbers) : files;
  const facts = touched.map(({ path, parts }) => {
    const chosen = parts.filter(isChosen).map(({ key, hunk }) => [key, hunk?.oldStart]);
    return [path, chosen];
  });
  return {
    title,
    subject: listFirst(touched.map(({ path }) => visible(path)), 8),
    detail: reviewText(touched.map((file) => showFile(file, IN_FULL).filter(isChosen))).text,
    identity: JSON.stringify(facts),
  };
}
