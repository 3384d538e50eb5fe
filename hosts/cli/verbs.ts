import type { FlagName } from "./flags.ts";
import type { Invocation, Outcome } from "./invocation.ts";

export interface Verb {
  /** What follows the verb, without its flags. */
  words?: string;
  /** The fewest and the most words. The default is none. */
  takes?: readonly [number, number];
  flags?: readonly FlagName[];
  summary: string;
  /** The rest of its help. */
  more?: string;
  /** A verb loads its own code, so that none waits for another's. */
  load(): Promise<(invocation: Invocation) => Outcome | Promise<Outcome>>;
}

const stage = () => import("./verbs/stage.ts");
const breaks = () => import("./verbs/breaks.ts");

const SELECTION = `A selection is "all", numbers and ranges from "weir diff" (1,3-5), the paths of
files and folders, or step:N for what one step alone made, in any mix. What
changed after your review is refused.`;

/** The verbs, under their headings in the help. */
export const GROUPS: Record<string, Record<string, Verb>> = {
  "Work in the stage": {
    agent: {
      words: "HOST [-- ARGS…]",
      takes: [1, Infinity],
      flags: ["cwd", "plain"],
      summary: "Run a coding agent in the stage, with its own tools",
      more: `HOST is claude, codex, gemini, opencode or pi. ARGS are the host's own.

  weir agent claude
  weir agent codex -- exec 'Fix the failing test'

The review opens when the agent exits. The status is the host's own, or 125
when Weir cannot start it.`,
      load: async () => (await import("./verbs/agent.ts")).agent,
    },
    run: {
      words: "COMMAND",
      takes: [1, Infinity],
      flags: ["review", "plain", "allow", "cwd", "timeout", "raw"],
      summary: "Run a command in the staged copy of the project",
      more: `COMMAND is one quoted shell line, or a program and its arguments after --.

  weir run --review 'npm run format && npm test'
  weir run -- prettier --write src

The status is the command's own, or 124 after a timeout, 125 when Weir fails,
126 when the gate holds the command, and 130 after a break.`,
      load: async () => (await import("./verbs/run.ts")).run,
    },
    shell: {
      words: "[-- PROGRAM…]",
      takes: [0, Infinity],
      flags: ["cwd"],
      summary: "Start a shell or another program in the stage",
      more: "The gate does not see what is typed or run there.",
      load: async () => (await import("./verbs/shell.ts")).shell,
    },
    check: {
      words: "COMMAND",
      takes: [1, Infinity],
      flags: ["cwd"],
      summary: "Say whether the gate would hold a command",
      more: "Nothing is run. The status is 1 when the command would be held.",
      load: async () => (await stage()).check,
    },
  },
  "Decide what lands": {
    status: {
      summary: "Show the state of the stage",
      load: async () => (await stage()).status,
    },
    diff: {
      words: "[PATH…]",
      takes: [0, Infinity],
      flags: ["stat", "patch", "step", "ignore-whitespace", "ignored"],
      summary: "Show the numbered changes",
      more: "A long diff goes to the pager in WEIR_PAGER or PAGER, else to less.",
      load: async () => (await import("./verbs/diff.ts")).diff,
    },
    review: {
      words: "[PATH…]",
      takes: [0, Infinity],
      flags: ["plain", "ignored"],
      summary: "Read the changes, and choose what lands",
      more: `y accepts a change, n skips it, x drops it, and ? lists every key. Nothing lands
until q. Ctrl-C lands nothing, and keeps your answers for the next review.
Without a terminal the changes are printed, and all stay pending.`,
      load: async () => (await import("./verbs/review.ts")).review,
    },
    apply: {
      words: "SELECTION",
      takes: [1, Infinity],
      flags: ["merge"],
      summary: "Land changes in the real folder: all, 1,3-5 or paths",
      more: SELECTION,
      load: async () => (await stage()).apply,
    },
    commits: {
      words: "[ID]",
      takes: [0, 1],
      flags: ["patch"],
      summary: "Show the commits that were made in the stage",
      more: "With an ID it shows that commit's diff, and with --patch every commit's.",
      load: async () => (await stage()).commits,
    },
    land: {
      flags: ["branch"],
      summary: "Put the stage's commits on your current branch",
      more: `They are replayed if the branch has moved on. Your uncommitted edits stay, and
so do the stage's. On a conflict nothing changes. "weir undo" takes it back.`,
      load: async () => (await stage()).land,
    },
    discard: {
      words: "[SELECTION]",
      takes: [0, Infinity],
      summary: "Drop changes, or the whole stage",
      more: `Alone, it drops the whole stage, which "weir restore" can bring back for a day.
The changes of a selection can be brought back until the next discard.

${SELECTION}`,
      load: async () => (await stage()).discard,
    },
    steps: {
      summary: "List what each command or edit changed",
      more: '"weir diff --step N" shows one, and "weir apply step:N" lands what it made.',
      load: async () => (await stage()).steps,
    },
    rewind: {
      words: "N",
      takes: [1, 1],
      summary: "Put the pending work back as it was after step N",
      more: `0 is before the first step. A rewind is a step too, so it can be rewound. It
never writes the real folder, and does not restore ignored files or git's state.`,
      load: async () => (await stage()).rewind,
    },
    restore: {
      flags: ["from"],
      summary: "Bring back what was last discarded",
      load: async () => (await stage()).restore,
    },
    sync: {
      words: "[--keep SIDE PATH]",
      takes: [0, 1],
      flags: ["keep"],
      summary: "Bring the real folder's newer edits into the stage",
      more: `It takes in every file. --keep resolves the conflicts in one file or folder:

  weir sync --keep stage src/cart.js`,
      load: async () => (await stage()).sync,
    },
    undo: {
      summary: "Take back the last apply or landing",
      load: async () => (await stage()).undo,
    },
    log: { summary: "Show what has happened to the stage", load: async () => (await stage()).log },
    stages: { summary: "List every stage and its size", load: async () => (await stage()).stages },
  },
  "Steer a running agent": {
    approve: {
      words: "[ID [MESSAGE]]",
      takes: [0, Infinity],
      flags: ["deny", "like", "watch", "plain"],
      summary: "Answer what waits for your approval",
      more: `With no ID it asks about each request, or without a terminal lists them. A
request to apply opens in the review screen, where you can approve a part.
Under "weir agent", answer in the agent's own prompt instead.`,
      load: async () => (await import("./verbs/approve.ts")).approve,
    },
    note: {
      words: "MESSAGE",
      takes: [1, Infinity],
      summary: "Tell the agent something, with its next tool result",
      load: async () => (await stage()).note,
    },
    break: {
      words: "[MESSAGE]",
      takes: [0, Infinity],
      flags: ["now", "id", "session"],
      summary: "Give the model a message in place of a call's result",
      load: async () => (await breaks()).mark,
    },
    again: {
      words: "[HINT]",
      takes: [0, Infinity],
      flags: ["now", "id", "session"],
      summary: "Break a call, and ask for it once more",
      load: async () => (await breaks()).mark,
    },
    "break-status": {
      summary: "List the calls in flight, as JSON",
      load: async () => (await breaks()).breakStatus,
    },
    jobs: {
      words: "[stop ID]",
      takes: [0, 2],
      summary: "List what was left running, or end one job",
      load: async () => (await import("./verbs/jobs.ts")).jobs,
    },
    "rtk-backends": {
      words: "[WORD]",
      takes: [0, 1],
      summary: "Show how many lines rtk has rewritten",
      more: `"check" probes rtk again, "reset" zeroes the counts, and a backend's name says
whether it is opted in. The counts are those of the running Weir processes.`,
      load: async () => (await import("./verbs/rtk_backends.ts")).rtkBackends,
    },
    wslc: {
      words: "[WORD…]",
      takes: [0, 2],
      summary: "Show or manage the container sandbox",
      more: `"ps" lists all containers and "mine" Weir's, "start" makes the sandbox now, and
"rm NAME" removes one of Weir's.`,
      load: async () => (await import("./verbs/wslc.ts")).wslc,
    },
  },
  "Set up": {
    setup: {
      words: "HOST",
      takes: [1, 1],
      flags: ["write"],
      summary: "Show how to give Weir to an agent",
      more: "HOST is claude, codex, cursor, gemini, opencode, pi or vscode.",
      load: async () => (await import("./verbs/setup.ts")).setup,
    },
    mcp: {
      flags: ["approval", "interrupt"],
      summary: "Serve the tools over MCP, on stdin and stdout",
      load: async () => (await import("./verbs/mcp.ts")).mcp,
    },
    doctor: {
      summary: "Try everything that Weir depends on",
      more: "The status is 1 when something that these settings need does not work.",
      load: async () => (await import("./verbs/doctor.ts")).doctor,
    },
    permissions: {
      summary: "Print the Deno flags that these settings need",
      load: async () => (await import("./verbs/permissions.ts")).permissions,
    },
    help: {
      words: "[TOPIC]",
      takes: [0, 1],
      summary: "Show the help of a verb or of a cell",
      load: async () => (await import("./verbs/help.ts")).help,
    },
  },
};

export const VERBS: ReadonlyMap<string, Verb> = new Map(
  Object.values(GROUPS).flatMap((group) => Object.entries(group)),
);

/** A verb with its words, as the help shows it. */
export function usageOf(name: string): string {
  return `${name} ${VERBS.get(name)?.words ?? ""}`.trim();
}
