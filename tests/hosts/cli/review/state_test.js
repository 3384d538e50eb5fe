import fc from "fast-check";
import { stripVTControlCharacters } from "node:util";
import { draw } from "../../../../hosts/cli/review/draw.ts";
import { follow, progressOf, start } from "../../../../hosts/cli/review/follow.ts";
import { BINDINGS, press } from "../../../../hosts/cli/review/keys.ts";
import { languageOf } from "../../../../hosts/cli/review/languages.ts";
import { notesOf } from "../../../../hosts/cli/review/outline.ts";
import { steady, visibleRows } from "../../../../hosts/cli/review/scroll.ts";
import { register, tokensOf } from "../../../../hosts/cli/review/syntax.ts";
import { themeFor } from "../../../../hosts/cli/review/theme.ts";
import { widthOf } from "../../../../hosts/cli/width.ts";
import { foldLine } from "../../../../hosts/cli/wrap.ts";
import { assert, assertEquals, assertMatch, assertNotMatch } from "../../../support/assert.js";
import { assertIncludes } from "../../../support/expect.js";
import { test } from "../../../support/testing.js";

/** The nth change, which replaces line `10 * number`. Its id is its number. */
function hunk(number, path, more = {}) {
  const line = 10 * number;
  return {
    id: `${number}`,
    number,
    path,
    kind: "hunk",
    summary: `line ${line}`,
    added: 1,
    removed: 1,
    oldLine: line - 1,
    newLine: line - 1,
    lines: [" above", `-old ${number}`, `+new ${number}`, " below"],
    ...more,
  };
}

const contentsOf = (changes, more) => ({
  changes,
  notes: [],
  steps: new Map(),
  commits: [],
  ...more,
});
const SIZE = { columns: 80, rows: 24 };
const open = (changes, more) => start(contentsOf(changes, more), SIZE);
const SEVEN = [..."aaabbcd"].map((path, index) => hunk(index + 1, path));

/** Presses each character, and each `<name>`. */
function after(state, keys, now = 0) {
  return [...keys.matchAll(/<([\w-]+)>|./gu)].reduce(
    ({ effect: _, ...state }, [text, name]) =>
      press(state, name ? { name } : { name: text, text }, now),
    state,
  );
}

const LETTERS = { accept: "y", skip: "n", drop: "x" };
const answersOf = ({ changes, answers }) =>
  changes.map(({ id }) => LETTERS[answers.get(id)] ?? ".").join("");
const currentOf = ({ blocks, cursor }) => blocks[cursor].changes[0].number;

const brush = { theme: themeFor({ color: true }), highlightsOf: () => undefined };
const rowsOf = (state) => draw(state, brush, 0).map(stripVTControlCharacters);
const screenOf = (state) => rowsOf(state).join("\n");

test("the keys of the plain review mean the same on the screen", () => {
  assertEquals(answersOf(after(open(SEVEN), "nadx")), "nyynnx.");
  assertEquals(answersOf(after(open(SEVEN), "ykny")), "ny.....");
  assertEquals(answersOf(after(open(SEVEN), "akk")), "y......");
});

test("after a move by hand, k moves and keeps the answer", () => {
  const state = after(open(SEVEN), "yjkk");
  assertEquals([answersOf(state), currentOf(state)], ["y......", 1]);
});

test("a and A leave earlier answers alone, and u takes back one key's", () => {
  assertEquals(answersOf(after(open(SEVEN), "jxga")), "yxy....");
  assertEquals(answersOf(after(open(SEVEN), "nA")), "nyyyyyy");
  assertEquals(answersOf(after(open(SEVEN), "nAu")), "n......");
});

test("q ends at once unless something would be dropped, and Escape goes back", () => {
  assertEquals(after(open(SEVEN), "yq").effect, { type: "finish", consent: {} });
  assertIncludes(screenOf(after(open(SEVEN), "xq")), "Drop 1 change from the stage?");
  assertEquals(after(open(SEVEN), "xqy").effect.consent, { drop: true });
  assertEquals(after(open(SEVEN), "xqn").effect.consent, { drop: false });
  assertEquals(answersOf(after(open(SEVEN), "xq<escape>y")), "xy.....");
});

test("commits are offered by L, and by q only when everything is accepted", () => {
  const state = open(SEVEN, {
    commits: [{ id: "abc1234ffff", subject: "Add a thing", warnings: [] }],
  });
  assertIncludes(screenOf(state), "abc1234 Add a thing");
  assertEquals(after(state, "yq").effect.consent, {});
  assertEquals(after(state, "Aqy").effect.consent, { commits: true });
  assertIncludes(screenOf(after(state, "nL")), "even what you have not accepted");
  assertEquals([after(state, "Ln").effect, after(state, "Ly").effect.consent], [undefined, {
    commits: true,
  }]);
});

test("search goes to changed lines and paths before context, and wraps round", () => {
  const changes = [
    hunk(1, "a", { lines: [" needle", "+x"] }),
    hunk(2, "b", { lines: [...Array(200).fill("+hay"), "+Needle (deep)"] }),
    hunk(3, "needles"),
  ];
  const found = after(open(changes), "/needle<enter>");
  assertEquals(
    [currentOf(found), ...["N", "NN", "P"].map((keys) => currentOf(after(found, keys)))],
    [2, 3, 2, 3],
  );
  assertIncludes(screenOf(found), "Needle (deep)");
  assertEquals(currentOf(after(found, "/above<enter>")), 3);
  assertIncludes(screenOf(after(found, "/NEEDLE (<enter>")), "No change has NEEDLE (.");
});

test("a comment can be edited and removed, and its letters are not answers", () => {
  const state = after(open(SEVEN), "jcyes, axq<left><left><backspace>Z<enter>");
  assertEquals(state.comments, [{ id: "2", path: "a", line: 20, text: "yes, Zxq" }]);
  assertEquals(answersOf(state), ".......");
  assertEquals(after(state, "c!<escape>").comments, state.comments);
  assertEquals(after(state, "c<ctrl-u><enter>").comments, []);
});

test("a comment outlives its change, and a long one is sent in parts", () => {
  const state = follow(after(open(SEVEN), "cwhy?<enter>"), contentsOf(SEVEN.slice(1)), 0);
  assertIncludes(screenOf(state), "on a:10: why?");
  const notes = notesOf({ path: "a", line: 1, text: "😀".repeat(3001) });
  assertEquals(notes.map(({ length }) => length), [3005, 3005, 7]);
});

test("steps group the changes, and S accepts what one step alone made", () => {
  const made = [[2], [1], [1, 2], [1], []].map((steps, index) => hunk(index + 1, "a", { steps }));
  const state = after(open(made, { steps: new Map([[1, "npm run format"], [2, "edit a"]]) }), "s");
  assertEquals(state.blocks.map(({ changes }) => changes[0].number), [2, 4, 1, 3, 5]);
  assertIncludes(screenOf(state), "Step 1: npm run format");
  assertEquals(answersOf(after(state, "gS")), ".y.y.");
  assertEquals(answersOf(after(state, "GS")), ".....");
});

test("changes of whitespace fold into one for each file, and W accepts them all", () => {
  const state = open(SEVEN.map((change) => ({ ...change, whitespace: change.number !== 2 })));
  assertIncludes(screenOf(after(state, "wg")), "2 changes of whitespace alone");
  assertNotMatch(screenOf(after(state, "wg")), /new 1/);
  assertEquals(answersOf(after(state, "wgny")), "yny....");
  assertEquals(answersOf(after(state, "W")), "y.yyyyy");
});

const rewritten = (number) =>
  SEVEN.map((one) => one.number === number ? { ...one, id: "other" } : one);

test("when the stage changes, answers stay with the changes that are the same", () => {
  const state = follow(after(open(SEVEN), "yyy"), contentsOf([...rewritten(2), hunk(8, "e")]), 0);
  assertEquals([answersOf(state), currentOf(state)], ["y.y.....", 4]);
  assertIncludes(screenOf(state), "1 changed, 1 new");
  assertMatch(screenOf(after(state, "g")), /\[2\].*● changed/);
  assertEquals(answersOf(after(state, "A", 5000)), "y.yyyyy.");
  assertEquals(answersOf(after(state, "AA", 5000)), "yyyyyyyy");
  assertEquals(answersOf(after(state, "ga", 5000)), "y.y.....");
});

test("a key that was meant for a change that has just gone does not answer the next", () => {
  for (const changes of [rewritten(1), SEVEN.slice(1)]) {
    const state = follow(open(SEVEN), contentsOf(changes), 1000);
    assertEquals(after(state, "y", 1100).answers.size, 0);
    assertEquals(after(state, "y", 2000).answers.size, 1);
  }
});

test("a new start keeps the answers that still fit, and marks what has changed", () => {
  const kept = JSON.parse(JSON.stringify(progressOf(after(open(SEVEN), "yyx"))));
  const state = start(contentsOf(rewritten(2)), SIZE, kept);
  assertEquals([answersOf(state), currentOf(state)], ["y.x....", 2]);
  assertEquals([...state.arrivals.keys()], ["other"]);
});

test("the lines between two close hunks are shown once", () => {
  const gap = [" g1", " g2", " g3", " g4"];
  const screen = screenOf(open([
    hunk(1, "a", { oldLine: 1, newLine: 1, lines: ["-a", "+b", ...gap.slice(0, 3)] }),
    hunk(2, "a", { oldLine: 3, newLine: 3, lines: [...gap.slice(1), "-c", "+d"] }),
  ]));
  assertEquals(screen.match(/\d +\d +g\d/g), ["2  2   g1", "3  3   g2", "4  4   g3", "5  5   g4"]);
});

const TEXT = fc.array(
  fc.constantFrom(
    "a",
    "word ",
    " ",
    "\t",
    "漢",
    "é",
    "e\u0301",
    "😀",
    "👨‍👩‍👧",
    "कि",
    "\x1b[2J",
    "\x9b",
    "\u202e",
    "\r",
  ),
  { maxLength: 60 },
).map((parts) => parts.join(""));

test("folding loses nothing, and no row is too wide", () => {
  const printable = TEXT.map((text) => text.replace(/\p{Cc}|\u202e/gu, "").normalize());
  fc.assert(
    fc.property(printable, fc.integer({ min: 2, max: 40 }), (text, width) => {
      const rows = foldLine(text, width);
      assertEquals(rows.join(""), text);
      for (const row of rows) assert(widthOf(row) <= width, row);
    }),
    { seed: 1, numRuns: 300 },
  );
});

const CHANGES = fc.array(
  fc.record({
    path: fc.oneof(fc.constantFrom("a", "src/b"), TEXT.map((text) => `x${text}`)),
    lines: fc.array(fc.tuple(fc.constantFrom("-", "+"), TEXT).map((parts) => parts.join("")), {
      maxLength: 6,
    }),
    whitespace: fc.boolean(),
    steps: fc.subarray([1, 2]),
  }),
  { maxLength: 6 },
).map((all) => all.map((more, index) => hunk(index + 1, more.path, more)));

const KEYS = Object.values(BINDINGS).flat().flatMap(({ actions }) =>
  Object.keys(actions).flatMap((names) => names.split(" "))
);
const SIZES = fc.record({
  columns: fc.integer({ min: 1, max: 200 }),
  rows: fc.integer({ min: 1, max: 40 }),
});

test("after any keys, sizes and changes, the frame fits, holds no escape of a file's, and shows the cursor", () => {
  const event = fc.oneof(
    { arbitrary: fc.constantFrom(...KEYS, "enter"), weight: 8 },
    SIZES,
    CHANGES,
  );
  fc.assert(
    fc.property(CHANGES, fc.array(event, { maxLength: 25, size: "max" }), (changes, events) => {
      let state = open(changes);
      for (const event of events) {
        if (Array.isArray(event)) state = follow(state, contentsOf(event), -5000);
        else if (event.rows) state = steady({ ...state, size: event });
        else state = press(state, { name: event, text: event[0] }, 0);
        const rows = draw(state, brush, 0);
        assertEquals(rows.length, state.size.rows);
        for (const row of rows) {
          // deno-lint-ignore no-control-regex
          assertNotMatch(row.replace(/\x1b\[[\d;]+m/g, ""), /[\p{Cc}\u202e]/u);
        }
        if (state.size.columns >= 40) {
          for (const row of rows) assert(widthOf(row) <= state.size.columns, row);
        }
        assert(
          state.blocks.length === 0 ||
            visibleRows(state).some(({ block }) => block === state.cursor),
        );
      }
    }),
    { seed: 1, numRuns: 100 },
  );
});

test("paging and the down arrow show every character of a long change, in either view", () => {
  const long = Array.from({ length: 900 }, (_, n) => `<${n}>`).join("");
  const lines = [`-${long}`, ...Array.from({ length: 100 }, (_, n) => `+<${900 + n}>`)];
  for (const [columns, key] of [[80, "<down>"], [80, " "], [200, " "]]) {
    let state = start(contentsOf([hunk(1, "a", { lines })]), { columns, rows: 24 });
    const seen = [];
    for (let top = ""; JSON.stringify(state.top) !== top; state = after(state, key)) {
      top = JSON.stringify(state.top);
      const sides = rowsOf(state).map((row) => row.split("│").slice(1));
      for (const side of [0, 1]) {
        seen.push(sides.map((row) => /[-+][ ↪](\S+)/.exec(row[side] ?? "")?.[1] ?? "").join(""));
      }
    }
    assertEquals(new Set(seen.join("\n").match(/<\d+>/g)).size, 1000);
  }
});

test("syntax colour comes as offsets, also in a hunk that starts inside a comment", async () => {
  const language = languageOf("src/Cart.TS");
  await register(language);
  const lines = [" * if <a>", " */", 'if (a < b && c) "x";'];
  const colored = tokensOf(lines, language)
    .map((tokens, nth) =>
      tokens.map(({ start, end, kind }) => `${kind} ${lines[nth].slice(start, end)}`)
    );
  assertEquals(colored, [["comment  * if <a>"], ["comment  */"], ["keyword if", 'string "x"']]);
  assertEquals(languageOf("notes.unknown"), undefined);
});
