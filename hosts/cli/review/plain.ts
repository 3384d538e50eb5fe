/** The review as one question after another, for `--plain` and for a terminal that cannot do more. */
import type { Review, ShownChange } from "../../../cells/sluice/data.ts";
import { stopIfAborted, WeirError } from "../../../core/errors.ts";
import { count } from "../../../core/text.ts";
import { ranges, renderChange, renderFile, renderNotes, renderTotal } from "../changes.ts";
import { type Choice, type Key, KEYS, press, settle } from "../choices.ts";
import type { Invocation, Outcome } from "../invocation.ts";
import { Keyboard } from "../keyboard.ts";
import type { OpenedStage } from "../open.ts";
import type { Paint } from "../screen.ts";
import { changeLook } from "../verbs/diff.ts";
import { conclude, UNTOUCHED } from "./conclude.ts";

/** Asks about each change, and then lands and drops what was chosen. */
export async function reviewPlainly(
  invocation: Invocation,
  stage: OpenedStage,
  review: Review,
): Promise<Outcome> {
  const { changes } = review;
  const made = await interview(invocation, review).catch((error) => {
    throw invocation.signal.aborted ? new WeirError("cancelled", UNTOUCHED) : error;
  });
  const answers = new Map(made.map((choice, index) => [changes[index].id, choice]));
  return await conclude(invocation, stage, { changes, answers });
}

async function interview(invocation: Invocation, { changes, notes }: Review): Promise<Choice[]> {
  const { screen, signal, verb } = invocation;
  const look = await changeLook(invocation);
  const { paint } = look;
  using keyboard = new Keyboard(invocation);
  // What was typed while the command ran was not an answer to these questions.
  if (verb !== "review") await keyboard.forget();

  screen.print(`${renderTotal(changes, paint)}. Nothing lands until the end.`);
  if (notes.length > 0) screen.print(renderNotes(notes, look));
  let made: Choice[] = [];
  while (made.length < changes.length) {
    const change: ShownChange = changes[made.length];
    screen.print(`\n${renderFile([change], look)}\n${renderChange(change, look)}\n`);
    const place = paint("bold", `(${made.length + 1}/${changes.length})`);
    const keys = [...Object.keys(KEYS).filter((key) => key !== "k" || made.length > 0), "?"];
    let key;
    while ((key = await keyboard.ask(`${place} ${renderPrompt(paint)}`, keys)) === "?") {
      screen.print(renderKeys(paint));
    }
    screen.write(`${paint("bold", key)}\n`);
    made = press(changes, made, key as Key);
  }
  screen.print("");

  const { drop } = settle(changes, made);
  if (drop.length > 0) {
    const what = `${count(drop.length, "change")} (${ranges(drop)})`;
    const key = await keyboard.ask(`Drop ${what} from the stage? [y/n]`, ["y", "n"]);
    screen.write(`${paint("bold", key)}\n`);
    if (key === "n") made = made.map((choice) => choice === "drop" ? "skip" : choice);
  }
  stopIfAborted(signal);
  return made;
}

function renderPrompt(paint: Paint): string {
  const brief = { y: "accept", n: "skip", x: "drop", a: "whole file", q: "quit", "?": "help" };
  const choices = Object.entries(brief).map(([key, word]) => `${paint("cyan", key)} ${word}`);
  return `${choices.join(paint("dim", " · "))} ${paint("bold", ">")}`;
}

function renderKeys(paint: Paint): string {
  return Object.entries({ ...KEYS, "Ctrl-C": "leave, and land nothing" })
    .map(([key, help]) => `${paint("cyan", key.padStart(8))}  ${help}`).join("\n");
}
