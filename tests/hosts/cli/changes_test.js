import fc from "fast-check";
import { ranges, renderChange, renderNotes, renderReview } from "../../../hosts/cli/changes.ts";
import { press, settle } from "../../../hosts/cli/choices.ts";
import { highlight } from "../../../hosts/cli/highlight.ts";
import * as wrapping from "../../../hosts/cli/wrap.ts";
import { assertEquals } from "../../support/assert.js";
import { test } from "../../support/testing.js";

const hunk = {
  number: 4,
  kind: "hunk",
  path: "a.js",
  summary: "line 10",
  added: 1,
  removed: 1,
  oldLine: 9,
  newLine: 11,
  lines: [" {", "-\treturn old + 1;", "+\treturn fresh + 1;", " }", "\\ No newline at end of file"],
};
const bare = { paint: (_, text) => text };

test("at a terminal lines are numbered, and the changed words stand out", () => {
  const paint = (style, text) => style === "inverse" ? `«${text}»` : text;
  assertEquals(renderChange(hunk, { paint, columns: 80, highlight, wrapping }).split("\n"), [
    "[4] hunk: line 10",
    " 11  {",
    " 10 -    return «old» + 1;",
    " 12 +    return «fresh» + 1;",
    " 13  }",
    "    \\ No newline at end of file",
  ]);
});

test("a long line folds under itself, between words where it can, and keeps its highlights", () => {
  const paint = (style, text) => style === "inverse" ? `«${text}»` : text;
  const start = "one two three four five six";
  const lines = [`-${start}`, `+${start} seven eight`, ` ${"漢".repeat(15)}`];
  const shown = renderChange({ ...hunk, lines }, { paint, columns: 30, highlight, wrapping });
  assertEquals(shown.split("\n").slice(1), [
    "  9 -one two three four five ",
    "    -six",
    " 11 +one two three four five ",
    "    +six« seven eight»",
    ` 12  ${"漢".repeat(12)}`,
    `     ${"漢".repeat(3)}`,
  ]);
});

test("piped, lines stay as in a unified diff", () => {
  assertEquals(renderChange(hunk, bare).split("\n").slice(1), hunk.lines);
});

test("the hint names a merge where a plain apply would be refused", () => {
  const hintFor = (change) =>
    renderReview({ changes: [change], notes: [] }, bare, { command: (rest) => rest })
      .match(/apply.*all/)[0];
  assertEquals([hunk, { ...hunk, mergeable: true }].map(hintFor), [
    "apply all",
    "apply --merge all",
  ]);
});

test("a path's terminal escapes are spelled out", () => {
  const changes = [{ ...hunk, path: "a\x1b[2Jb" }];
  for (const stat of [false, true]) {
    const text = renderReview({ changes, notes: [] }, bare, { stat, command: (rest) => rest });
    assertEquals([text.includes("\x1b"), text.includes("a\\x1b[2Jb")], [false, true]);
  }
});

test("highlights never change a line's text", () => {
  const line = fc.array(fc.constantFrom("a", "bc", " ", "\t", "é", "(", "😀"), { maxLength: 12 });
  const lines = fc.array(line.map((parts) => parts.join("")), { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(lines, lines, (removed, added) => {
      const pieces = highlight(removed, added);
      fc.pre(pieces !== undefined);
      const texts = pieces.map((line) => line.map(({ text }) => text).join(""));
      assertEquals(texts, [...removed, ...added]);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("unrelated lines, and huge blocks, get no highlights", () => {
  assertEquals(highlight(["import a from 'b';"], ["while (true) {}"]), undefined);
  assertEquals(highlight(["a b ".repeat(5000)], ["a c ".repeat(5000)]), undefined);
});

test("numbers are spelled as a selection", () => {
  assertEquals(ranges([5, 1, 3, 4, 10]), "1,3-5,10");
});

test("review's keys take or skip the rest of a file, go back, and quit", () => {
  const changes = ["a", "a", "a", "b", "b", "c", "d"].map((path, n) => ({ number: n + 1, path }));
  const after = (keys) =>
    settle(changes, [...keys].reduce((made, key) => press(changes, made, key), []));
  assertEquals(after("nadxq"), { land: [2, 3], drop: [6], stranded: [] });
  assertEquals(after("yknyq"), { land: [2], drop: [], stranded: [] });
});

test("an accepted change stays when one that it needs was not accepted", () => {
  const changes = [{ number: 1, needs: [2] }, { number: 2, needs: [3] }, { number: 3 }, {
    number: 4,
  }];
  const { land, stranded } = settle(changes, ["accept", "accept", "skip", "accept"]);
  assertEquals([land, stranded.map(({ number }) => number)], [[4], [1, 2]]);
});

test("at a terminal a note folds between words", () => {
  const notes = ["Ignored files are left out: node_modules/, dist/."];
  assertEquals(renderNotes(notes, { ...bare, columns: 32, wrapping }).split("\n"), [
    "Note: Ignored files are left",
    "      out: node_modules/, dist/.",
  ]);
  assertEquals(renderNotes(notes, bare), `Note: ${notes[0]}`);
});
