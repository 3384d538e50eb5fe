/** What each key does. */
import type { Key } from "../input.ts";
import { acceptMany, answer, goBack, undo } from "./answers.ts";
import { finish } from "./finish.ts";
import { rearrange } from "./follow.ts";
import { DEFAULT_CONTEXT, panesOf } from "./layout.ts";
import { firstLine, soleStep } from "./outline.ts";
import { goTo, goToEnd, readOn, scroll, steady } from "./scroll.ts";
import { search, searchAgain } from "./search.ts";
import type { Block, Draft, Mode, Next, State, View } from "./state.ts";

type Action = (state: State, now: number) => Next;

interface Binding {
  /** The keys as the help shows them. */
  label: string;
  help: string;
  /** Set when it makes no sense for an agent's request. */
  stageOnly?: true;
  /** By the key's name. Several names are separated by spaces. */
  actions: Record<string, Action>;
}

const MORE_CONTEXT = 10;
const READING: Mode = { name: "reading" };

const say = (state: State, message: string): State => ({ ...state, message });
/** A move clears the trail, so that a `k` after it takes back no answer. */
const move = (to: (state: State) => State): Action => (state) => ({ ...to(state), trail: [] });
const onBlock = (act: (state: State, block: Block, now: number) => Next): Action => (state, now) =>
  state.blocks.length > 0 ? act(state, state.blocks[state.cursor], now) : state;
const withView = (state: State, view: Partial<View>) =>
  rearrange(state, { ...state.view, ...view });
const page = (share: number) =>
  move((state) =>
    scroll(state, Math.trunc(share * (panesOf(state).height - 2)) || Math.sign(share))
  );

const goToFile = (direction: 1 | -1) =>
  move((state) => {
    const at = state.sections.indexOf(state.blocks[state.cursor]?.section);
    return goTo(state, state.sections[at + direction]?.start ?? -1);
  });

const changeContext = (lines: number) =>
  onBlock((state, { changes: [{ id, path, kind }], folded }) => {
    if (folded || kind !== "hunk") return say(state, "This change has no context to show.");
    const wanted = Math.max(DEFAULT_CONTEXT, (state.context.get(id) ?? DEFAULT_CONTEXT) + lines);
    const next = steady({ ...state, context: new Map(state.context).set(id, wanted) });
    return { ...goTo(next, next.cursor), effect: { type: "widen", path } };
  });

const acceptStep = onBlock((state, { changes: [current] }, now) => {
  const step = soleStep(current);
  if (step === undefined) return say(state, "No single step made this change.");
  return acceptMany(state, state.changes.filter((change) => soleStep(change) === step), now);
});

const beginComment = onBlock((state, { changes: [change] }) => {
  const { id, path } = change;
  const before = state.comments.find((comment) => comment.id === id)?.text ?? "";
  const about = { id, path, line: firstLine(change) };
  return { ...state, mode: { name: "comment", draft: { before, after: "" }, about } };
});

const toggleMerge = onBlock((state, { section: { path, changes } }) => {
  if (!changes.some(({ mergeable }) => mergeable)) {
    const hasConflict = changes.some(({ conflict }) => conflict);
    return say(
      state,
      hasConflict
        ? 'A merge cannot resolve this conflict. Try "weir sync".'
        : "This file has nothing to merge.",
    );
  }
  const merges = new Set(state.merges);
  if (!merges.delete(path)) merges.add(path);
  return steady({ ...state, merges });
});

function toggleSideBySide(state: State): State {
  const sideBySide = !panesOf(state).sideBySide;
  const next = withView(state, { sideBySide });
  if (panesOf(next).sideBySide === sideBySide) return next;
  return say(state, "There is no room for two sides. f hides the list of files.");
}

function offerCommits(state: State): State {
  if (state.commits.length === 0) return say(state, "The stage has no commits of its own.");
  return { ...state, mode: { name: "question", question: "commits" } };
}

/** Every key, under its heading in the help. */
export const BINDINGS: Record<string, Binding[]> = {
  Answer: [
    {
      label: "y",
      help: "accept this change",
      actions: { y: (s, now) => answer(s, "accept", now) },
    },
    {
      label: "n",
      help: "skip: leave it pending",
      actions: { n: (s, now) => answer(s, "skip", now) },
    },
    {
      label: "x",
      help: "drop it from the stage",
      stageOnly: true,
      actions: { x: (s, now) => answer(s, "drop", now) },
    },
    {
      label: "a d",
      help: "accept, skip rest of file",
      actions: {
        a: (s, now) => answer(s, "accept", now, true),
        d: (s, now) => answer(s, "skip", now, true),
      },
    },
    {
      label: "A",
      help: "accept all that is left",
      actions: { A: (s, now) => acceptMany(s, s.changes, now) },
    },
    { label: "S", help: "accept this change's step", actions: { S: acceptStep } },
    {
      label: "W",
      help: "accept whitespace changes",
      actions: {
        W: (s, now) => acceptMany(s, s.changes.filter(({ whitespace }) => whitespace), now),
      },
    },
    { label: "u", help: "take back the last answer", actions: { u: undo } },
  ],
  Act: [
    { label: "c", help: "comment, for the agent", actions: { c: beginComment } },
    {
      label: "e",
      help: "edit the staged file",
      stageOnly: true,
      actions: {
        e: onBlock((s, { changes: [one] }) => ({
          ...s,
          effect: { type: "edit", path: one.path, line: firstLine(one) },
        })),
      },
    },
    { label: "m", help: "merge with your own edits", stageOnly: true, actions: { m: toggleMerge } },
    { label: "L", help: "land the stage's commits", stageOnly: true, actions: { L: offerCommits } },
    { label: "q", help: "land the accepted, and quit", actions: { q: (s) => finish(s) } },
    { label: "Ctrl-C", help: "leave, and land nothing", actions: {} },
  ],
  Move: [
    {
      label: "↓ ↑",
      help: "scroll, change by change",
      actions: {
        down: move((s) => readOn(s, 1)),
        up: move((s) => readOn(s, -1)),
      },
    },
    {
      label: "j k",
      help: "next change, the one before",
      actions: { j: move((s) => goTo(s, s.cursor + 1)), k: goBack },
    },
    {
      label: "→ ←",
      help: "next file, the one before",
      actions: {
        "right ] tab": goToFile(1),
        "left [ shift-tab": goToFile(-1),
      },
    },
    {
      label: "Space b",
      help: "page down, page up",
      actions: {
        "space pagedown ctrl-f": page(1),
        "b pageup ctrl-b": page(-1),
        "ctrl-d": page(0.5),
        "ctrl-u": page(-0.5),
      },
    },
    {
      label: "g G",
      help: "top, end",
      actions: { "g home": move((s) => goTo(s, 0)), "G end": move(goToEnd) },
    },
    {
      label: "/",
      help: "search lines and paths",
      actions: {
        "/": (s) => ({ ...s, mode: { name: "search", draft: { before: "", after: "" } } }),
        escape: (s) => ({ ...s, search: undefined }),
      },
    },
    {
      label: "N P",
      help: "next match, the one before",
      actions: {
        N: move((s) => searchAgain(s, 1)),
        P: move((s) => searchAgain(s, -1)),
      },
    },
  ],
  Show: [
    {
      label: "+ -",
      help: "more context, less",
      actions: { "+ =": changeContext(MORE_CONTEXT), "-": changeContext(-MORE_CONTEXT) },
    },
    {
      label: "s",
      help: "by step, or by file",
      actions: { s: (s) => withView(s, { byStep: !s.view.byStep }) },
    },
    {
      label: "w",
      help: "fold whitespace changes",
      actions: { w: (s) => withView(s, { foldsWhitespace: !s.view.foldsWhitespace }) },
    },
    { label: "v", help: "side by side, or unified", actions: { v: toggleSideBySide } },
    {
      label: "f",
      help: "the list of files",
      actions: { f: (s) => withView(s, { showsList: !s.view.showsList }) },
    },
    {
      label: "?",
      help: "this help",
      actions: { "?": (s) => ({ ...s, mode: { name: "help", top: 0 } }) },
    },
  ],
};

const BY_KEY = new Map(
  Object.values(BINDINGS).flat().flatMap(({ actions, stageOnly }) =>
    Object.entries(actions).flatMap(([names, action]) =>
      names.split(" ").map((name) => [name, { action, stageOnly }] as const)
    )
  ),
);

/** The state after a key. `now` is in milliseconds, on the clock that `follow` is given. */
export function press(before: State, key: Key, now: number): Next {
  const state = { ...before, message: undefined, problem: undefined };
  const { mode } = state;
  // Over a slow link, Escape and the key after it arrive as one.
  if (/^alt-.$/.test(key.name) && mode.name !== "comment") {
    return press(press(state, { name: "escape" }, now), { name: key.name.at(-1)! }, now);
  }
  switch (mode.name) {
    case "reading": {
      const bound = BY_KEY.get(key.name === " " ? "space" : key.name);
      if (bound?.stageOnly && state.request) {
        return say(state, `${key.name} works in "weir review".`);
      }
      return bound ? bound.action(state, now) : before;
    }
    case "help": {
      const rows = { down: 1, up: -1 }[key.name as "down" | "up"];
      return { ...state, mode: rows ? { ...mode, top: Math.max(0, mode.top + rows) } : READING };
    }
    case "question":
      if (key.name === "escape") return { ...state, mode: READING };
      if (key.name !== "y" && key.name !== "n") return state;
      return answerQuestion(state, mode, key.name === "y");
    default:
      if (key.name === "escape") return { ...state, mode: READING };
      if (key.name === "enter") return endTyping(state);
      return { ...state, mode: { ...mode, draft: type(mode.draft, key) } };
  }
}

function answerQuestion(state: State, mode: Mode & { name: "question" }, yes: boolean): Next {
  const { question, consent } = mode;
  // When the question came from `L`, a no returns to the review, and does not end it.
  if (!consent && !yes) return { ...state, mode: READING };
  return finish(state, { ...consent, [question]: yes });
}

/** Takes what has been typed as the search or the comment. An empty comment removes the old one. */
export function endTyping(state: State): State {
  const { mode } = state;
  if (mode.name !== "search" && mode.name !== "comment") return state;
  const text = mode.draft.before + mode.draft.after;
  const next = { ...state, mode: READING };
  if (!mode.about) return { ...search(next, text), trail: [] };
  const comments = state.comments.filter(({ id }) => id !== mode.about!.id);
  if (text.trim() !== "") comments.push({ ...mode.about, text: text.trim() });
  return steady({ ...next, comments });
}

function type({ before, after }: Draft, { name, text = "" }: Key): Draft {
  const [last = ""] = /.$/u.exec(before) ?? [];
  const [first = ""] = after;
  const kept = before.slice(0, before.length - last.length);
  switch (name) {
    case "backspace":
      return { before: kept, after };
    case "delete":
      return { before, after: after.slice(first.length) };
    case "left":
      return { before: kept, after: last + after };
    case "right":
      return { before: before + first, after: after.slice(first.length) };
    case "home":
    case "ctrl-a":
      return { before: "", after: before + after };
    case "end":
    case "ctrl-e":
      return { before: before + after, after: "" };
    case "ctrl-u":
      return { before: "", after };
    case "ctrl-w":
      return { before: before.replace(/\S*\s*$/, ""), after };
    default:
      return { before: before + text, after };
  }
}
