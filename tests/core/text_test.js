import { visible } from "../../core/text.ts";
import { assertEquals } from "../support/assert.js";
import { test } from "../support/testing.js";

test("invisible characters are spelled out", () => {
  const cases = {
    "is\u200bAdmin": "is\\u200bAdmin",
    "a\u200db\u200cc\u2060d": "a\\u200db\\u200cc\\u2060d",
    "ok\u{e0041}\u{e007f}": "ok\\u{e0041}\\u{e007f}",
    "🏴\u{e0072}\u{e006d}\u{e007f}": "🏴\\u{e0072}\\u{e006d}\\u{e007f}",
    "😀\ufe0f\ufe01\u{e0100}": "😀\ufe0f\\ufe01\\u{e0100}",
    "😀\u200d\u200d": "😀\\u200d\\u200d",
    "soft\u00adhyphen\u00a0\u061c": "soft\\xadhyphen\\xa0\\u061c",
    "let \u3164 = 1\ufe0f": "let \\u3164 = 1\\ufe0f",
    "\x1b[2J\u202e\u2028": "\\x1b[2J\\u202e\\u2028",
  };
  for (const [text, shown] of Object.entries(cases)) assertEquals(visible(text), shown);
});

test("emoji and the scripts that use joiners stay readable", () => {
  const texts = [
    "👨‍👩‍👧 👍🏽 ❤️ 1️⃣ 🏳️‍🌈 🧑🏿‍🚀 🇯🇵 🏴󠁧󠁢󠁳󠁣󠁴󠁿",
    "می\u200cخواهم",
    "क्\u200dष ශ්\u200dරී",
    "日本語\u3000e\u0301 Привет\t!",
  ];
  for (const text of texts) assertEquals(visible(text), text);
});
