import { parseCmd, Unreadable } from "../../../core/shell/mod.ts";
import { assertEquals } from "../../support/assert.js";
import { test } from "../../support/testing.js";

/** Lists each simple command as its words and redirections, joined by commas. */
const commandsIn = (statements) =>
  statements.flatMap(({ command, redirects }) => [
    ...command.body ? commandsIn(command.body) : [command.words.map(({ value }) => value).join()],
    ...redirects.map(({ operator, path }) => operator + path),
  ]);

test("commands are split at operators, but not inside quotes or after a caret", () => {
  for (
    const [script, expected] of [
      ["a 1&b 2 && c||d | e", ["a,1", "b,2", "c", "d", "e"]],
      ['echo "a & b" c^&d e"f g"', ["echo,a & b,c&d,ef g"]],
      ["echo 'a & b'", ["echo,'a", "b'"]],
      ['>"a b" echo c 2>&1 d>>e <f', ["echo,c,d", ">a b", ">>e", "<f"]],
      ["(a & b) > c & echo (d)", ["a", "b", ">c", "echo,(d)"]],
      ['if not exist "a b" (c) else d & e', ["c", "d", "e"]],
      ['if /i "%A%"=="b" c\r\nif %A% gtr 1 d', ["c", "d"]],
      ["for /f \"tokens=1\" %%a in ('b ^| c') do (d %%a)", ["d,%%a"]],
      ["\uFEFF@echo off\nrem a & b\n:: c\n:label\nd ^\ne", ["echo,off", "d,e"]],
      ['echo "open', ["echo,open"]],
    ]
  ) assertEquals(commandsIn(parseCmd(script)), expected, script);
});

test("a cmd script that is nested too deeply is unreadable", async () => {
  const error = await Promise.resolve("(".repeat(5000)).then(parseCmd).catch((error) => error);
  assertEquals(error instanceof Unreadable, true);
});
