import * as v from "valibot";
import { defineTool, type Tool, type ToolCall } from "../../core/tool.ts";
import type { Commits, Landed } from "./commits/data.ts";
import type {
  Applied,
  Discarded,
  FileRead,
  FileWritten,
  Ran,
  Review,
  Rewound,
  RunInput,
  Step,
  Synced,
  Undone,
} from "./data.ts";
import { load } from "./operations/load.ts";
import type { Project } from "./project.ts";

/** The tools of the sluice cell. */
export type SluiceTools =
  | Tool<"sluice_run", RunInput, Ran>
  | Tool<"sluice_diff", { path?: string; page?: number; step?: number }, Review>
  | Tool<"sluice_steps", Record<never, never>, { steps: Step[] }>
  | Tool<"sluice_rewind", { step: number }, Rewound>
  | Tool<"sluice_apply", { selection: string; merge?: boolean }, Applied>
  | Tool<"sluice_commits", { commit?: string }, Commits>
  | Tool<"sluice_land", { branch?: string }, Landed>
  | Tool<"sluice_discard", { selection?: string }, Discarded>
  | Tool<"sluice_sync", { keep?: "stage" | "real"; path?: string }, Synced>
  | Tool<"sluice_undo", Record<never, never>, Undone>
  | Tool<"sluice_read", { path: string; offset?: number; limit?: number }, FileRead>
  | Tool<"sluice_write", { path: string; content: string }, FileWritten>
  | Tool<
    "sluice_edit",
    { path: string; old_string: string; new_string: string; replace_all?: boolean },
    FileWritten
  >;

const text = (description: string) => v.pipe(v.string(), v.description(description));
const filled = (description: string) =>
  v.pipe(v.string(), v.nonEmpty("it must not be empty"), v.description(description));
const flag = (description: string) => v.optional(v.pipe(v.boolean(), v.description(description)));
const ordinal = (description: string) =>
  v.optional(v.pipe(v.number(), v.integer(), v.minValue(1), v.description(description)));
const PATH = "Relative to the workspace, or an absolute path inside it.";
const SELECTION =
  "`all`, numbers and ranges from sluice_diff such as `1,3-5`, `step:N`, or the paths of changed files or folders.";

const READS = { readOnlyHint: true, openWorldHint: false };
const MAY_DESTROY = { readOnlyHint: false, destructiveHint: true, openWorldHint: false };

function asked(call: ToolCall) {
  return {
    call,
    session: call.operator ? undefined : call.session,
    signal: call.signal,
    progress: call.progress,
  };
}

export function toolsOf(project: () => Project): SluiceTools[] {
  return [
    defineTool({
      name: "sluice_run",
      description:
        "Run a bash line (Git Bash on Windows) in the stage, a private copy of the project. File changes stay there until sluice_apply. " +
        "Use the project's usual paths. Stdin is closed. End a server with `&` to leave it running as a job. " +
        "A command whose effect would escape the copy (installs, pushes, writes outside) is held, and nothing of it runs.",
      input: v.strictObject({
        command: filled("The bash line."),
        cwd: v.optional(text(`The folder to start in. ${PATH}`)),
        timeout: v.optional(
          v.pipe(
            v.number(),
            v.gtValue(0),
            v.description("Seconds before its processes are ended."),
          ),
        ),
        allow: flag(
          "Run it although it was held. Set this only after a hold, when that effect is what the user wants.",
        ),
        raw: flag("Give the output exactly as the command prints it, not compacted."),
      }),
      annotations: { ...MAY_DESTROY, openWorldHint: true },
      run: async (input, call) => (await load.run()).run(project(), input, call),
    }),
    defineTool({
      name: "sluice_diff",
      description:
        "Review the stage's pending changes, each with a number for sluice_apply and sluice_discard.",
      input: v.strictObject({
        path: v.optional(
          text(
            "Only this file or folder, in full. Naming an ignored one brings it into the review.",
          ),
        ),
        page: ordinal("Which page of a long review."),
        step: ordinal("Show what this step changed."),
      }),
      annotations: READS,
      run: async ({ path, page = 1, step }, call) =>
        (await load.diff()).diff(project(), { ...asked(call), path, page, step }),
    }),
    defineTool({
      name: "sluice_steps",
      description: "List the steps: each call that changed files, with its number.",
      input: v.strictObject({}),
      annotations: READS,
      run: async (_, call) => (await load.steps()).steps(project(), asked(call)),
    }),
    defineTool({
      name: "sluice_rewind",
      description:
        "Put the stage's files back as they were after a step. A rewind can be rewound too.",
      input: v.strictObject({
        step: v.pipe(
          v.number(),
          v.integer(),
          v.minValue(0),
          v.description("From sluice_steps. 0 is before the first."),
        ),
      }),
      annotations: MAY_DESTROY,
      atomic: true,
      run: async ({ step }, call) => (await load.steps()).rewind(project(), step, asked(call)),
    }),
    defineTool({
      name: "sluice_apply",
      description:
        "Land changes in the real project. A file that was edited there meanwhile is left alone and reported.",
      input: v.strictObject({
        selection: text(SELECTION),
        merge: flag("Merge into files that were edited there, on other lines."),
      }),
      annotations: MAY_DESTROY,
      atomic: true,
      run: async ({ selection, merge }, call) =>
        (await load.apply()).apply(project(), selection, { ...asked(call), merge }),
    }),
    defineTool({
      name: "sluice_commits",
      description:
        "List the git commits made in the stage, with warnings to heed before sluice_land.",
      input: v.strictObject({ commit: v.optional(filled("A commit's id, to see its diff.")) }),
      annotations: READS,
      run: async (input, call) =>
        (await load.commits()).commits(project(), { ...asked(call), ...input }),
    }),
    defineTool({
      name: "sluice_land",
      description:
        "Put the stage's commits on the real project's current branch. Uncommitted changes stay pending.",
      input: v.strictObject({
        branch: v.optional(filled("Make or fast-forward this branch instead, and touch no file.")),
      }),
      annotations: MAY_DESTROY,
      atomic: true,
      run: async (input, call) => (await load.land()).land(project(), { ...asked(call), ...input }),
    }),
    defineTool({
      name: "sluice_discard",
      description:
        "Drop changes from the stage, or with no selection the whole stage. The real project is not touched.",
      input: v.strictObject({ selection: v.optional(text(SELECTION)) }),
      annotations: MAY_DESTROY,
      atomic: true,
      run: async ({ selection }, call) =>
        (await load.discard()).discard(project(), selection, asked(call)),
    }),
    defineTool({
      name: "sluice_sync",
      description:
        "Merge the real project's newer edits into the stage. Use it after an apply has reported a conflict.",
      input: v.strictObject({
        keep: v.optional(
          v.pipe(
            v.picklist(["stage", "real"]),
            v.description("The side that wins where the edits to `path` overlap."),
          ),
        ),
        path: v.optional(text("The conflict to resolve.")),
      }),
      annotations: MAY_DESTROY,
      atomic: true,
      run: async (input, call) => (await load.sync()).sync(project(), { ...asked(call), ...input }),
    }),
    defineTool({
      name: "sluice_undo",
      description:
        "Take back the last apply or landing. Its changes are pending again, and files edited since are left alone.",
      input: v.strictObject({}),
      annotations: MAY_DESTROY,
      atomic: true,
      run: async (_, call) => (await load.undo()).undo(project(), asked(call)),
    }),
    defineTool({
      name: "sluice_read",
      description:
        "Read a text file as the stage has it, each line after its number and a tab. A folder gives its names.",
      input: v.strictObject({
        path: text(PATH),
        offset: ordinal("The first line, from 1."),
        limit: ordinal("The most lines."),
      }),
      annotations: READS,
      run: async (input, call) => (await load.files()).read(project(), input, call),
    }),
    defineTool({
      name: "sluice_write",
      description: "Create or replace a file in the stage, with any folders that it needs.",
      input: v.strictObject({ path: filled(PATH), content: text("The whole content.") }),
      annotations: { ...MAY_DESTROY, idempotentHint: true },
      run: async (input, call) => (await load.files()).write(project(), input, call),
    }),
    defineTool({
      name: "sluice_edit",
      description:
        "Replace exact text in a staged file. The text must be there just once, unless replace_all is set.",
      input: v.strictObject({
        path: filled(PATH),
        old_string: filled("The text to replace, without the line numbers of sluice_read."),
        new_string: text("What takes its place."),
        replace_all: flag("Replace it everywhere in the file."),
      }),
      annotations: MAY_DESTROY,
      run: async (input, call) => (await load.files()).edit(project(), input, call),
    }),
  ];
}
